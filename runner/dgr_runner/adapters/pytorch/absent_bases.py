"""A model whose base class `Module` comes from a package that is not installed is built on torch's own."""

from __future__ import annotations

import ast
import sys
from typing import Any

from torch import nn

from dgr_runner import patches
from dgr_runner.loading.absent import Absent, Unavailable, cause_of, what_is_lacking
from dgr_runner.reading.syntax import words_in
from dgr_runner.recording.recorder import Recorder


class LackingMember(Unavailable, AttributeError):
    """The real base class may have it."""


def _stand_in(cause: BaseException, own_words: set[str]) -> type:
    class Module(nn.Module):
        def __init_subclass__(cls, **kwargs: Any) -> None:
            # Such helpers exist to let `__call__` be written for `forward`, for the sake of type checkers.
            if "__call__" in vars(cls) and "forward" not in vars(cls):
                cls.forward = vars(cls)["__call__"]
                del cls.__call__
            super().__init_subclass__(**kwargs)

        def __getattr__(self, name: str) -> Any:
            try:
                return super().__getattr__(name)
            except AttributeError:
                if name in own_words or name.startswith("_"):
                    raise
                raise LackingMember(cause) from None

    return Module


def stand_in_for_bases(recorder: Recorder) -> None:
    real = Absent.__mro_entries__

    def entries(absent: Absent, bases: tuple[Any, ...]) -> tuple[type, ...]:
        project, frame = recorder.project, sys._getframe(1)
        path, cause = project.relative(frame.f_code.co_filename), cause_of(absent)
        is_candidate = path and len(bases) == 1 and isinstance(cause, ModuleNotFoundError) and what_is_lacking(cause)
        for node in ast.walk(project.syntax(path)) if path and is_candidate else ():
            if isinstance(node, ast.ClassDef) and node.lineno == frame.f_lineno and "Module" in words_in(node.bases[0]):
                recorder.guessed = True
                constructors = [each for each in node.body if getattr(each, "name", "") == "__init__"]
                words = {w for each in constructors for w in words_in(each)}
                words |= {n.arg for each in constructors for n in ast.walk(each) if isinstance(n, ast.arg)}
                return (_stand_in(cause, words),)
        return real(absent, bases)

    patches.replace(Absent, "__mro_entries__", entries)
