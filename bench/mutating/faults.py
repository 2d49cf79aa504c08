"""Edits that may break a model. The oracle says which of them do."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from bench.mutating.source import Edit, Source, callee, integer

LAYER = re.compile(r"Linear|Conv|Norm|Embedding|LSTM|GRU|RNN")
WINDOWED = re.compile(r"conv|pool|pad", re.IGNORECASE)
RESHAPES = {"view", "reshape", "expand", "repeat", "zeros", "empty"}
TAKE_AXES = {
    *("cat", "stack", "split", "chunk", "transpose", "permute", "flatten", "Flatten", "squeeze", "unsqueeze"),
    *("mean", "sum", "max", "size"),
}


def _widths(source: Source, within: ast.AST | None = None) -> Iterator[list[ast.expr]]:
    """For each layer that is built, the arguments that may give its widths."""
    own = {node.name for node in source.tree.body if isinstance(node, ast.ClassDef)}
    for call in source.calls(within):
        if LAYER.search(callee(call)) or callee(call) in own:
            named = [k.value for k in call.keywords if re.search("channels|features|dim|(?<!kernel)_size", k.arg or "")]
            yield [node for node in [*call.args[:2], *named] if not isinstance(node, ast.Starred)]


def _sizes(source: Source) -> Iterator[list[ast.expr]]:
    yield from _widths(source)
    yield from (call.args for call in source.calls() if callee(call) in RESHAPES)


def wrong_numbers(source: Source) -> Iterator[Edit]:
    for node in (inner for sizes in _sizes(source) for size in sizes for inner in ast.walk(size)):
        if isinstance(node, ast.Constant) and (value := integer(node)) and value > 1:
            for other in (value * 2, value // 2, value + 1):
                yield source.edit("number", (node, other))


def wrong_expressions(source: Source) -> Iterator[Edit]:
    for node in (node for nodes in _sizes(source) for node in nodes):
        if isinstance(node, (ast.Name, ast.Attribute)):
            yield source.edit("expression", (node, f"2 * {source.text(node)}"))
        elif isinstance(node, ast.BinOp):
            for operand in (node.left, node.right):
                if integer(operand) is None:
                    yield source.edit("expression", (node, source.text(operand)))


def wrong_variables(source: Source) -> Iterator[Edit]:
    for function in source.functions:
        names = [node for nodes in _widths(source, function) for node in nodes if isinstance(node, ast.Name)]
        for node in names:
            for other in sorted({name.id for name in names if name.lineno <= node.lineno} - {node.id}):
                yield source.edit("variable", (node, other))


def swapped_sizes(source: Source) -> Iterator[Edit]:
    for nodes in _sizes(source):
        for left, right in zip(nodes, nodes[1:]):
            if source.text(left) != source.text(right):
                yield source.edit("swap", (left, source.text(right)), (right, source.text(left)))


def wrong_windows(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        if WINDOWED.search(callee(call)):
            named = [k.value for k in call.keywords if k.arg in ("kernel_size", "stride", "padding")]
            for node in [*call.args[2 if "Conv" in callee(call) else 0 :], *named]:
                if (value := integer(node)) is not None:
                    yield from (source.edit("window", (node, other)) for other in (value - 1, value + 1) if other >= 0)


def wrong_axes(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        named = [keyword.value for keyword in call.keywords if keyword.arg in ("dim", "start_dim")]
        axes = [(node, integer(node)) for node in [*(call.args if callee(call) in TAKE_AXES else []), *named]]
        known = [(node, axis) for node, axis in axes if axis is not None and abs(axis) < 5]
        if callee(call) == "permute":
            for (left, first), (right, second) in zip(known, known[1:]):
                yield source.edit("axis", (left, second), (right, first))
        else:
            yield from (source.edit("axis", (node, axis + step)) for node, axis in known for step in (-1, 1))


def forgotten_places(source: Source) -> Iterator[Edit]:
    for nodes in source.repeated_widths():
        for left in nodes:
            widened = source.edit("forgotten", *((n, 2 * int(source.text(n))) for n in nodes if n is not left))
            yield replace(widened, forgotten=(left.lineno,))


FAULTS = [wrong_numbers, wrong_expressions, wrong_variables, swapped_sizes, wrong_windows, wrong_axes, forgotten_places]
