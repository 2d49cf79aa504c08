"""Tells whether a job's result follows from its snapshot and the installed packages alone, so that it may be cached."""

from __future__ import annotations

import os
import sys
from typing import Any

from dgr_runner.protocol import Job
from dgr_runner.server.leftovers import is_installed

READING = frozenset({"open", "os.listdir", "os.scandir"})
SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", "/lib")


class Reads:
    def __init__(self, job: Job) -> None:
        self._paths: set[Any] = set()
        # The import system lists these; a module that it then takes from one is seen being read.
        self._searched = {os.path.realpath(folder) for folder in sys.path}
        homes = (job["root"], job["scratch"], job["cache"], *SYSTEM)
        self._homes = tuple(os.path.realpath(home) + os.sep for home in homes if home)
        paths, folder = self._paths, os.getcwd

        def note(event: str, args: tuple[Any, ...]) -> None:
            if event in READING and isinstance(args[0], (str, bytes, os.PathLike)):
                paths.add(os.path.join(folder(), os.fsdecode(args[0])))

        sys.addaudithook(note)

    def stayed_inside(self) -> bool:
        # Compiled modules are loaded without a sign of reading.
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        compiled = [file for file in files if isinstance(file, str) and file.endswith((".so", ".pyd"))]
        folders = {os.path.dirname(file) for file in compiled}
        return all(map(self._is_inside, [*self._paths, *folders]))

    def _is_inside(self, path: str) -> bool:
        real = os.path.realpath(path)
        return (real + os.sep).startswith(self._homes) or real in self._searched or is_installed(real)
