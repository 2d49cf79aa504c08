"""Imports the project past the libraries that this environment lacks, for witnesses that never use those."""

from __future__ import annotations

import ast
import builtins
import itertools
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Callable

from dgr_runner import patches
from dgr_runner.loading import rewrite
from dgr_runner.loading.absent import Absent, cause_of, mark_as_lacking, root_cause, what_is_lacking
from dgr_runner.loading.generated import is_own_fault
from dgr_runner.loading.importer import Importer
from dgr_runner.loading.project import Project
from dgr_runner.protocol import Job, Site

LOST_MEMBER = re.compile(r"module '([\w.]+)' has no attribute")


class LenientImporter(Importer):
    """A top-level statement that fails for no fault of the change leaves `Absent` in its names. Any other stands."""

    def __init__(self, project: Project, job: Job, before_import: Callable[[str], None]) -> None:
        super().__init__(project, job, before_import)
        self.carried_past: list[Site] = []
        self._has_loaded_the_change = False
        patches.replace(builtins, "__dgr__", self)

    def compile(self, filename: str, source: bytes) -> CodeType:
        self._has_loaded_the_change |= self.project.relative(filename) in self._job["watch"]

        def compile_anew() -> CodeType:
            tree = ast.parse(source, filename)
            rewrite.tolerate_failures(tree, in_functions=False)
            return compile(tree, filename, "exec", dont_inherit=True)

        return self._cache.get(b"lenient" + source, filename, compile_anew)

    def tolerate(self) -> Absent:
        """This and the next three are what the rewritten code calls, while it handles the error."""
        error = sys.exc_info()[1]
        assert error is not None
        cause = root_cause(error)
        if not isinstance(error, Exception) or not (self._is_a_library_s(cause) or self._is_before_the_change(cause)):
            raise error
        self.carried_past += self.project.frames(error.__traceback__)
        mark_as_lacking(cause, what_is_lacking(cause) or f"{type(cause).__name__}: {cause}")
        return Absent(cause)

    def lost_field(self) -> None:
        self.tolerate()

    def lost_names(self) -> str | None:
        return what_is_lacking(cause_of(self.tolerate()))

    def rebind(self, names: list[str], partly_run: bool) -> list[object]:
        absent, scope = self.tolerate(), sys._getframe(1).f_globals
        return [scope[name] if partly_run and name in scope else absent for name in names]

    def _is_before_the_change(self, error: BaseException) -> bool:
        """A package loads all of its parts, and one that has nothing to do with the change may not fit this machine."""
        changed = self._job["watch"]  # none is known in a patched tree
        is_only_code = bool(changed) and all(path.endswith(".py") for path in changed)
        return is_only_code and not self._has_loaded_the_change and not isinstance(error, ImportError)

    def _is_a_library_s(self, error: BaseException) -> bool:
        if isinstance(error, ImportError):
            return not is_own_fault(error, self.project, self.work_tree)
        frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
        below = itertools.takewhile(lambda code: not self.project.relative(code.co_filename), reversed(frames))
        if any(code.co_name == "<module>" for code in below):  # it failed as it was imported
            return True
        lost = LOST_MEMBER.search(str(error)) if isinstance(error, AttributeError) else None
        if lost and lost[1] in sys.modules:
            return not self.project.relative(vars(sys.modules[lost[1]]).get("__file__"))
        return what_is_lacking(error) is not None


@contextmanager
def without_stand_ins() -> Iterator[None]:
    """An `Absent` takes any call without a word, so a run that touched one raises what it stands for."""
    Absent.last_used = None
    try:
        yield
    except Exception as error:
        cause = Absent.last_used or root_cause(error)
        if cause is error:
            raise
        raise cause from None
    if Absent.last_used:
        raise Absent.last_used
