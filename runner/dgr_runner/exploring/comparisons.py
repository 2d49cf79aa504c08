"""What the conditions compare a name with."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

from dgr_runner.reading.syntax import called_name

ORDERS: dict[type, Callable[[Any, Any], bool]] = {
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **dict.fromkeys((ast.Eq, ast.NotEq, ast.In, ast.NotIn), operator.eq),
}
MIRRORED = {operator.lt: operator.gt, operator.le: operator.ge, operator.gt: operator.lt, operator.ge: operator.le}


class Assignment(NamedTuple):
    names: set[str]
    value: ast.expr
    conditions: tuple[ast.expr, ...]  # that it stands under


class Bound(NamedTuple):
    order: Callable[[Any, Any], bool]  # takes the name's value first
    limit: float | None  # nothing for another name


def _items(side: ast.expr) -> list[ast.expr]:
    return getattr(side, "elts", [side])


def constants_in(condition: ast.expr) -> Iterator[tuple[list[ast.expr], list[object]]]:
    """For each comparison, its operands that are no constants, and the values of those that are."""
    for node in ast.walk(condition):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
        elif isinstance(node, ast.Call) and called_name(node) in ("startswith", "endswith"):
            sides = [node.func, *node.args]
        else:
            continue
        items = [item for side in sides for item in _items(side)]
        constants = [item.value for item in items if isinstance(item, ast.Constant) and item.value is not None]
        yield [item for item in items if not isinstance(item, ast.Constant)], list(constants)


def _names_of(node: ast.expr) -> set[str]:
    """The settings whose value it may be, unaltered: `config.heads`, `config["heads"]`, `heads or width`."""
    if isinstance(node, (ast.Name, ast.Attribute)):
        return {node.id if isinstance(node, ast.Name) else node.attr}
    if isinstance(node, ast.Subscript) and isinstance(key := getattr(node.slice, "value", None), str):
        return {key}
    choices = [node.body, node.orelse] if isinstance(node, ast.IfExp) else getattr(node, "values", [])
    return {name for each in choices for name in _names_of(each)}


def _is_divided(dividend: ast.expr, divisor: ast.expr, assignments: list[Assignment]) -> bool:
    divisions = (n for each in assignments for n in ast.walk(each.value) if isinstance(n, ast.BinOp))
    return any(
        isinstance(n.op, (ast.FloorDiv, ast.Mod))
        and _names_of(n.left) & _names_of(dividend)
        and _names_of(n.right) & _names_of(divisor)
        for n in divisions
    )


def bounds_in(conditions: list[ast.expr], assignments: list[Assignment]) -> dict[str, list[Bound]]:
    found: dict[str, list[Bound]] = {}

    def note(side: ast.expr, bound: Bound) -> None:
        names = _names_of(side)
        names |= {name for each in assignments if each.names & names for name in _names_of(each.value)}
        for name in sorted(names):
            found.setdefault(name, []).append(bound)

    for node in (each for condition in conditions for each in ast.walk(condition) if isinstance(each, ast.Compare)):
        for left, op, right in zip([node.left, *node.comparators], node.ops, node.comparators):
            if not (order := ORDERS.get(type(op))):
                continue
            for side, other, seen in ((left, right, order), (right, left, MIRRORED.get(order, order))):
                limits = (item.value for item in _items(other) if isinstance(item, ast.Constant))
                for limit in (each for each in limits if isinstance(each, (int, float))):
                    note(side, Bound(seen, limit))
            if _names_of(left) and _names_of(right):
                # Of two settings only one is varied, and never one that the other has to go into.
                note(right if _is_divided(left, right, assignments) else left, Bound(order, None))
    return found
