"""The parts of the sandbox, put together."""

from __future__ import annotations

import os
import sys
import tempfile

from dgr_runner import patches
from dgr_runner.sandbox import kernels
from dgr_runner.sandbox.confinement import Confinement, confine
from dgr_runner.sandbox.guards import Guards
from dgr_runner.sandbox.overlay import Overlay
from dgr_runner.sandbox.system.policy import Policy

LARGEST_FILE = 4 << 30


class Sandbox:
    """`scratch` is this run's alone. The runs of a review have `shared` in common, and may write to `others` too."""

    def __init__(self, scratch: str, shared: str, others: list[str]) -> None:
        self._scratch, self._shared = os.path.realpath(scratch), shared
        self._folders = [os.path.realpath(folder) for folder in (scratch, shared, *others)]
        self.overlay = Overlay(os.path.join(self._scratch, ".outside"), self._folders)

    def enter(self) -> Confinement:
        os.environ["TMPDIR"] = self._scratch
        patches.replace(tempfile, "tempdir", self._scratch)
        kernels.compile_into(self._shared)
        _limit_files()
        confinement = confine(Policy.writing(self._folders), outside=os.path.dirname(self._scratch))
        self.overlay.install()
        Guards(self._folders).install()
        return confinement


def _limit_files() -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_FSIZE, LARGEST_FILE), (resource.RLIMIT_CORE, 0)):
            given = resource.getrlimit(kind)[0]
            if given == resource.RLIM_INFINITY or given > most:
                resource.setrlimit(kind, (most, most))
