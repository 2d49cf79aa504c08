"""No network, no programs and no writes outside the scratch folder. This guards against accidents, not attacks."""

from __future__ import annotations

import builtins
import io
import multiprocessing.util
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NoReturn

from dgr_runner import patches
from dgr_runner.sandbox import kernels, landlock

NETWORK = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "socket.bind"}
PROGRAMS = {"os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty", "subprocess.Popen"}
SIGNALS = {"os.kill", "os.killpg"}
# Audit events that change files, with the number of paths that lead their arguments.
CHANGES = {
    **dict.fromkeys(["os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "os.chown", "os.utime"], 1),
    **dict.fromkeys(["shutil.rmtree", "sqlite3.connect"], 1),
    **dict.fromkeys(["os.rename", "os.link", "os.symlink", "shutil.move"], 2),
}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class Refused(PermissionError):
    """The code tried something that a review must not do."""


def _refuse_workers() -> None:
    """`multiprocessing` starts its fresh interpreters without an audit event."""

    def refuse(*_: object) -> NoReturn:
        raise Refused("it starts another program")

    patches.replace(multiprocessing.util, "spawnv_passfds", refuse)


def _is_device(path: Any) -> bool:
    """Such a file may be written to, but never removed or replaced, which root could do."""
    return Path(os.fsdecode(path)).is_char_device()


class Guards:
    def __init__(self, scratch: str, cache: str | None) -> None:
        self._scratch = scratch
        self._writable = [os.path.realpath(folder) for folder in (scratch, cache, "/dev/shm") if folder]
        self._went_offline = False

    def install(self) -> None:
        os.environ["TMPDIR"] = self._scratch
        patches.replace(tempfile, "tempdir", self._scratch)
        kernels.compile_into(self._scratch)
        self._discard_writes()
        self._skip_retry_delays()
        _refuse_workers()
        # CUDA names its threads through /proc.
        landlock.restrict(self._writable, write_only=["/dev", "/proc"])
        sys.addaudithook(self._audit)

    def _may_write(self, path: Any) -> bool:
        if isinstance(path, int) or path == ":memory:":
            return True
        real = os.path.realpath(os.fsdecode(path))
        return any(real == folder or real.startswith(folder + os.sep) for folder in self._writable)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if args[2] & WRITING and not self._may_write(args[0]) and not _is_device(args[0]):
                raise Refused(f"it writes to {args[0]}")
        elif event in NETWORK:
            self._went_offline = True
            raise Refused("it uses the network")
        elif event in PROGRAMS and not kernels.is_compiling():
            raise Refused("it starts another program")
        elif event in SIGNALS and args[0] != os.getpid():
            raise Refused("it signals another process")
        elif event in CHANGES and not all(map(self._may_write, args[: CHANGES[event]])):
            raise Refused(f"it changes {args[0]}")

    def _discard_writes(self) -> None:
        """Logs and output folders are no reason to stop, so the usual ways of making them succeed and do nothing."""
        real_open, real_mkdir = builtins.open, os.mkdir

        def discarding_open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            if not set(mode) & set("wax") or self._may_write(file):
                return real_open(file, mode, *args, **kwargs)
            stream = real_open(os.devnull, mode.replace("x", "w"), *args, **kwargs)
            # Code that downloads goes on to move or remove the file by this name.
            binary: Any = getattr(stream, "buffer", stream)
            getattr(binary, "raw", binary).name = os.fspath(file)
            return stream

        def discarding_mkdir(path: Any, *args: Any, **kwargs: Any) -> None:
            if self._may_write(path):
                real_mkdir(path, *args, **kwargs)

        def discarding_makedirs(name: Any, *args: Any, **kwargs: Any) -> None:
            if self._may_write(name):
                real_makedirs(name, *args, **kwargs)

        real_makedirs = os.makedirs
        patches.replace(builtins, "open", discarding_open)
        patches.replace(io, "open", discarding_open)
        patches.replace(os, "mkdir", discarding_mkdir)
        patches.replace(os, "makedirs", discarding_makedirs)

    def _skip_retry_delays(self) -> None:
        real_sleep = time.sleep
        patches.replace(time, "sleep", lambda seconds: None if self._went_offline else real_sleep(seconds))
