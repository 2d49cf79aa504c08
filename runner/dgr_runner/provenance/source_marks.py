"""Rewrites source so that each integer knows the literal that made it and every place that passed it on."""

from __future__ import annotations

import ast
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from dgr_runner.provenance.sizes import Origin, Place, Size

LARGEST_SCOPE = 120
MOST_NAMES = 2000
MOST_COLLECTIONS = 2000
LONGEST_MARKED = 500  # a longer collection is a table of data, whose length may be a size but whose items are not
MAY_BE_A_SIZE = (ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.Call, ast.IfExp)


# Holding each collection keeps its id from being reused.
_written: dict[int, tuple[Any, Place]] = {}
_lately_passed: deque[Origin] = deque(maxlen=8)


def mark_sizes(tree: ast.Module, path: str) -> None:
    _Marker(path).visit(tree)


def _hooked(name: str, node: ast.expr, *more: ast.expr) -> ast.expr:
    """`__dgr__.name(node, *more)`, in the node's place."""
    hooks = ast.Name("__dgr__", ast.Load())
    call = ast.Call(ast.Attribute(hooks, name, ast.Load()), [node, *more], [])
    for new in (hooks, call.func, call, *(each for each in more if not hasattr(each, "lineno"))):
        ast.copy_location(new, node)
    return call


def _is_table(node: ast.AST) -> bool:
    return len(getattr(node, "elts", None) or getattr(node, "keys", ())) > LONGEST_MARKED


class _Marker(ast.NodeTransformer):
    def __init__(self, path: str) -> None:
        self._path = path

    def _hook(self, name: str, node: ast.expr, *extra: Any) -> ast.expr:
        place: Any = (self._path, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        return _hooked(name, node, *map(ast.Constant, (place, *extra)))

    def visit(self, node: ast.AST) -> Any:
        return node if _is_table(node) else super().visit(node)

    def _passed(self, node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Tuple, ast.List)) and not _is_table(node):
            node.elts = [self._passed(element) for element in node.elts]
            return node
        if not (isinstance(node, MAY_BE_A_SIZE) or (isinstance(node, ast.Constant) and type(node.value) is int)):
            visited: ast.expr = self.visit(node)
            return visited
        read = tuple(
            {ast.unparse(n) for n in ast.walk(node) if isinstance(n, (ast.Name, ast.Attribute, ast.Subscript))}
        )
        return self._hook("passed", self.visit(node), read)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self._hook("literal", node) if type(node.value) is int else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return node if isinstance(node.operand, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        counts = isinstance(node.func, ast.Name) and node.func.id == "len" and len(node.args) == 1
        if counts and isinstance(node.args[0], ast.Name):
            return _hooked("counted", node, node.args[0])
        if isinstance(node.func, ast.Name) and node.func.id == "type" and len(node.args) == 1:
            return _hooked("unmarked", node)
        node.func = self.visit(node.func)
        node.args = [self._passed(argument) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = self._passed(keyword.value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        node.targets = [self.visit(target) for target in node.targets]
        is_collection = isinstance(node.value, (ast.List, ast.Tuple, ast.Dict))
        node.value = self._passed(node.value)
        if is_collection and isinstance(node.targets[0], ast.Name):
            node.value = self._hook("listed", node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.value = node.value and self._passed(node.value)
        return node

    def _untouched(self, node: ast.AST) -> ast.AST:
        return node

    # Annotations and patterns must stay constants.
    visit_arg = visit_MatchValue = visit_MatchMapping = _untouched


def literal(value: int, place: Place) -> Size:
    return Size(Origin("literal", value, place=place))


def unmarked(kind: object) -> object:
    """For the project's `type(size) == int`."""
    return int if kind is Size else kind


def listed(collection: object, place: Place) -> Any:
    if collection and len(_written) < MOST_COLLECTIONS:
        _written[id(collection)] = collection, place
    return collection


def counted(length: object, collection: object) -> Any:
    """The length of a list of columns or of classes is a size that its items set."""
    known = _written.get(id(collection))
    return Size(Origin("count", length, place=known[1])) if known and type(length) is int else length


def passed(value: Any, place: Place, read: tuple[str, ...]) -> Any:
    if type(value) not in (int, Size):
        return value
    frame = sys._getframe(1)
    scope = variables_in(frame.f_locals, frame.f_globals)
    if isinstance(value, Size):
        parent = value.origin
    else:
        # Floats and `int()` drop the history, but it must lie in the variables that the expression read.
        parents = tuple(
            size.origin for text, size in scope if text.replace('"', "'") in read and isinstance(size, Size)
        )
        parent = Origin("derived" if parents else "unknown", value, parents)
    _lately_passed.append(Origin("passed", int(value), (parent,), place=place, scope=scope))
    return Size(_lately_passed[-1])


def just_passed(shape: Sequence[int]) -> list[Origin]:
    """The latest arguments that spell this shape, for an array from a call that no tracer sees."""
    recent = list(_lately_passed)
    runs = (recent[start : start + len(shape)] for start in reversed(range(len(recent))))
    return next((run for run in runs if [origin.value for origin in run] == list(shape)), [])


def variables_in(local: Mapping[str, Any], module: Mapping[str, Any]) -> list[tuple[str, int]]:
    """The integers that an expression written here could name."""
    found: list[tuple[str, int]] = []
    for names, depth in ((local, 2), (module, 0)) if local is not module else ((local, 1),):
        for name, value in list(islice(names.items(), MOST_NAMES)):
            if len(found) >= LARGEST_SCOPE:
                break
            if not name.startswith("__"):
                found.extend(_integers(name, value, depth))
    return found[:LARGEST_SCOPE]


def _integers(text: str, value: Any, depth: int) -> Iterator[tuple[str, int]]:
    kind = type(value)
    if kind in (int, Size):
        yield text, value
    elif kind in (list, tuple) and len(value) <= 8:
        for index, item in enumerate(value):
            if type(item) in (int, Size):
                yield f"{text}[{-1 if index and index == len(value) - 1 else index}]", item
    elif depth and issubclass(kind, dict) and len(value) <= 64:
        for key, item in value.items():
            if isinstance(key, str) and key.isidentifier():
                yield from _integers(f'{text}["{key}"]', item, depth - 1)
    elif depth and not issubclass(kind, (type, type(sys))):
        for name, item in list(islice(getattr(value, "__dict__", {}).items(), 64)):
            # Nobody writes `self.first.out_features` where the size itself is at hand.
            if isinstance(name, str) and not name.startswith("_") and not callable(item):
                yield from _integers(f"{text}.{name}", item, depth - 1)
