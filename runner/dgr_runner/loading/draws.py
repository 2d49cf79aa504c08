"""Lets the runner choose the outcome of a draw such as `random.random() < p`, whichever library makes it."""

from __future__ import annotations

import ast
import math
from typing import Any

UNIT_DRAWS = {"random", "rand", "random_sample", "ranf"}
UNIFORM = {"uniform", "uniform_"}
OTHER_DRAWS = {"randint", "randrange", "choice", "choices", "integers", "getrandbits", "bernoulli", "binomial", "randn"}
FORCED = {"low": 1e-6, "high": 1 - 1e-6}  # not 0 or 1, so that a probability of 0 still means never


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None) or ""


def is_unit_draw(call: ast.Call) -> bool:
    bounds = [getattr(argument, "value", None) for argument in call.args]
    return called_name(call) in UNIT_DRAWS or (
        called_name(call) in UNIFORM and bounds in ([], [0, 1]) and not call.keywords
    )


def is_draw(call: ast.Call) -> bool:
    return called_name(call) in UNIT_DRAWS | UNIFORM | OTHER_DRAWS


class _Marker(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if not is_unit_draw(node):
            return node
        hook = ast.Attribute(ast.Attribute(ast.Name("__dgr__", ast.Load()), "draws", ast.Load()), "seen", ast.Load())
        return ast.fix_missing_locations(ast.copy_location(ast.Call(hook, [node], []), node))


def mark_draws(tree: ast.Module, source: bytes) -> None:
    if b"ran" in source or b"uniform" in source:
        _Marker().visit(tree)


class Draws:
    def __init__(self) -> None:
        self.forced: str | None = None

    def seen(self, value: Any) -> Any:
        """Only single numbers are forced: a whole mask of one value may be a case that never happens."""
        if self.forced and (isinstance(value, float) or math.prod(getattr(value, "shape", [2])) == 1):
            return value * 0 + FORCED[self.forced]
        return value
