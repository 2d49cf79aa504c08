"""Follows the conditions in front of a line back to the names that decide them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from dgr_runner.loading.rewrite import blocks
from dgr_runner.reading.syntax import called_name, words_in
from dgr_runner.solving.units import Unit

HOPS = 3
DRAWS = {
    *("random", "rand", "randn", "random_sample", "ranf", "uniform", "uniform_", "bernoulli", "binomial"),
    *("randint", "randrange", "integers", "getrandbits", "choice", "choices"),
}
# They take a count of an axis's entries.
SELECTING = {"topk", "top_k", "kthvalue", "narrow", "multinomial", "unfold"}
LEAVING = (ast.Return, ast.Continue, ast.Break)


@dataclass
class Guards:
    words: list[str] = field(default_factory=list)  # the nearest first
    constants: dict[str, list[object]] = field(default_factory=dict)  # that each of those is compared with
    numbers: set[str] = field(default_factory=set)  # the names that are ordered, or that count something
    has_draw: bool = False


def _conditions(function: ast.AST, lines: set[int]) -> Iterator[ast.expr]:
    """Those around the lines, the innermost first, and those that leave the block before it gets to them."""
    for block in blocks(function):
        holders = [
            at for at, node in enumerate(block) if any(node.lineno <= n <= (node.end_lineno or 0) for n in lines)
        ]
        for at, node in enumerate(block[: holders[-1] + 1] if holders else ()):
            head = getattr(node, "test", None) or getattr(node, "iter", None) or getattr(node, "subject", None)
            leaves = any(isinstance(each, LEAVING) for each in ast.walk(node))
            if head and not isinstance(node, ast.Assert) and (at in holders or leaves):
                yield head


def _assignments(scope: ast.AST, conditions: tuple[ast.expr, ...] = ()) -> Iterator[tuple[set[str], list[ast.expr]]]:
    """The names that each sets, with its value and the conditions that it stands under."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield {word for target in targets for word in words_in(target)} - {"self"}, [node.value, *conditions]
        elif isinstance(node, ast.keyword) and node.arg:
            yield {node.arg}, [node.value]
        yield from _assignments(node, (*conditions, node.test) if isinstance(node, ast.If) else conditions)


def guards_of(unit: Unit, lines: set[int], is_switched: bool) -> Guards:
    """With `is_switched`, also the conditions within the lines, which choose what they compute."""
    assignments = list(_assignments(unit.owner or unit.node))

    def behind(start: list[ast.expr], hops: int) -> list[ast.expr]:
        found = list(start)
        for _ in range(hops):
            words = {word for node in found for word in words_in(node)}
            found += [node for names, nodes in assignments if names & words for node in nodes if node not in found]
        return found

    tests = list(_conditions(unit.node, lines))
    within = [node for node in ast.walk(unit.node) if isinstance(node, ast.IfExp) and node.lineno in lines]
    tests += [node.test for node in within if is_switched]
    nodes = behind(tests, HOPS)
    guards = Guards(list(dict.fromkeys(word for node in nodes for word in sorted(words_in(node)))))
    guards.has_draw = any(
        isinstance(n, ast.Call) and called_name(n) in DRAWS for node in behind(tests, 1) for n in ast.walk(node)
    )
    for comparison in (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Compare)):
        sides = [comparison.left, *comparison.comparators]
        items = [item for side in sides for item in getattr(side, "elts", [side])]
        constants = [item.value for item in items if isinstance(item, ast.Constant) and item.value is not None]
        compared = _aliases([item for item in items if not isinstance(item, ast.Constant)], assignments)
        for word in sorted(compared):
            guards.constants.setdefault(word, []).extend(constants)
    guards.numbers = _aliases([each for node in ast.walk(unit.node) for each in _as_numbers(node)], assignments)
    return guards


def _as_numbers(node: ast.AST) -> list[ast.expr]:
    operands: list[ast.expr] = []
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
        operands = [node.left, *node.comparators]
    elif isinstance(node, ast.Call) and called_name(node) in {*SELECTING, "range", "min", "max"}:
        operands = node.args[-1:] if called_name(node) in SELECTING else node.args
    return [each for each in operands if isinstance(each, (ast.Name, ast.Attribute))]


def _aliases(nodes: list[ast.expr], assignments: list[tuple[set[str], list[ast.expr]]]) -> set[str]:
    words = {word for node in nodes for word in words_in(node)}
    for _ in range(HOPS):
        words |= {word for names, (value, *_) in assignments if names & words for word in words_in(value)}
    return words
