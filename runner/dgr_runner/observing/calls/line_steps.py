"""The steps of a call, statement by statement. No library has to tell of its operations for that."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from dgr_runner.adapters.arrays.numpy_arrays import NUMPY, as_numpy
from dgr_runner.laws.steps import Step, Steps
from dgr_runner.observing.calls.frameworks import NONE, framework_of
from dgr_runner.protocol import Site
from dgr_runner.reading.source import Source
from dgr_runner.reading.syntax import called_name

MOST_STEPS = 2000


@contextlib.contextmanager
def taking(steps: Steps, source: Source) -> Iterator[None]:
    def on_call(frame: FrameType, event: str, arg: object) -> Any:
        path = source.project.relative(frame.f_code.co_filename)
        return _InFrame(steps, source, path).note if path and len(steps) < MOST_STEPS else None

    jax, before = sys.modules.get("jax"), sys.gettrace()
    with jax.disable_jit() if jax and steps.wants_values else contextlib.nullcontext():
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(before)


class _InFrame:
    """A statement's outputs are the variables that it has set, or what it returns."""

    def __init__(self, steps: Steps, source: Source, path: str) -> None:
        self._steps, self._source, self._path = steps, source, path
        self._line = 0
        self._variables: dict[str, object] = {}

    def note(self, frame: FrameType, event: str, result: object) -> Any:
        variables = dict(frame.f_locals)
        if self._line and event != "exception":
            made = [value for name, value in variables.items() if value is not self._variables.get(name)]
            self._steps.append(self._step(variables.get("self"), [result, *made]))
        self._line, self._variables = frame.f_lineno, variables
        return self.note

    def _step(self, owner: object, made: list[object]) -> Step:
        site: Site = {"path": self._path, "line": self._line}
        nodes = [node for statement in self._source.enclosing(site)[-1:] for node in _own_nodes(statement)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        layers = [layer for call in calls if framework_of(layer := _member(owner, call.func)) is not NONE]
        kinds = {*map(called_name, calls), *(type(each).__name__ for each in [*layers, *nodes] if _says_more(each))}
        outputs = NUMPY.within(as_numpy(made)) if self._steps.wants_values else []
        return Step("", site, site if layers else None, [], outputs, frozenset(kind.lower() for kind in kinds))


def _says_more(value: object) -> bool:
    return not isinstance(value, ast.AST) or isinstance(value, ast.Div)


@functools.cache
def _own_nodes(statement: ast.stmt) -> list[ast.AST]:
    parts = (part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt))
    return [node for part in parts for node in ast.walk(part)]


def _member(owner: object, callee: ast.expr) -> object:
    """What `self.name` holds, without running a property."""
    if not isinstance(callee, ast.Attribute) or getattr(callee.value, "id", "") != "self":
        return None
    held = getattr(owner, "__dict__", {})
    return held.get(callee.attr, held.get("_modules", {}).get(callee.attr))
