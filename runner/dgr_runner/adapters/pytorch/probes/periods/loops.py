"""How often the loops that are running would turn, if we did not cut them short."""

from __future__ import annotations

import ast
import contextlib
import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any

from dgr_runner.adapters.pytorch.training.batches import BATCHES_IN_AN_EPOCH
from dgr_runner.loading.absent import Absent
from dgr_runner.reading.source import Source

WRAPPERS = {"enumerate", "tqdm", "iter", "zip", "track"}
PURE = {"len", "int", "min", "max"}


@dataclass(frozen=True)
class Loop:
    path: str
    line: int
    turns: int | None


def running_loops(source: Source) -> tuple[Loop, ...]:
    """The outermost first."""
    loops: list[Loop] = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if path := source.project.relative(frame.f_code.co_filename):
            nodes = source.enclosing({"path": path, "line": frame.f_lineno or 1})
            own = [n for n in nodes if isinstance(n, (ast.For, ast.While)) and n.lineno >= frame.f_code.co_firstlineno]
            scope = {**frame.f_globals, **frame.f_locals}
            loops[:0] = [Loop(path, n.lineno, _turns(n.iter, scope) if isinstance(n, ast.For) else None) for n in own]
        frame = frame.f_back
    return tuple(loops)


def _turns(items: ast.expr, scope: dict[str, Any]) -> int | None:
    name = _called(items)
    if isinstance(items, ast.Call) and name in WRAPPERS and items.args:
        return _turns(items.args[0], scope)
    with contextlib.suppress(Exception):
        if isinstance(items, ast.Call) and name in ("range", "trange"):
            return len(range(*(value_of(argument, scope) for argument in items.args)))
        value = value_of(items, scope)
        return BATCHES_IN_AN_EPOCH if isinstance(value, Absent) else len(value)
    return None


def value_of(node: ast.expr, scope: dict[str, Any]) -> Any:
    """Raises unless it can be worked out without running more of the project."""
    if any(isinstance(inner, ast.Call) and _called(inner) not in PURE for inner in ast.walk(node)):
        raise ValueError("it calls something")
    return eval(compile(ast.Expression(node), "<loop>", "eval"), dict(scope))


def _called(node: ast.AST) -> str:
    return str(getattr(node.func, "attr", getattr(node.func, "id", ""))) if isinstance(node, ast.Call) else ""
