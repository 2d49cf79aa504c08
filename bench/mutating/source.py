"""Edits within a line, so that line numbers hold across any mix of them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Splice:
    line: int
    start: int  # in bytes, as `ast` counts
    end: int
    text: str


@dataclass(frozen=True)
class Edit:
    kind: str
    splices: tuple[Splice, ...]
    forgotten: tuple[int, ...] = ()  # lines that should have changed too

    @property
    def lines(self) -> set[int]:
        return {splice.line for splice in self.splices} | set(self.forgotten)


def apply(source: bytes, edits: list[Edit]) -> bytes:
    lines = source.splitlines(keepends=True)
    for splice in sorted((s for edit in edits for s in edit.splices), key=lambda s: -s.start):
        line = lines[splice.line - 1]
        lines[splice.line - 1] = line[: splice.start] + splice.text.encode() + line[splice.end :]
    return b"".join(lines)


def integer(node: ast.AST) -> int | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = integer(node.operand)
        return None if value is None else -value
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None) or ""


class Source:
    """A file, and which of its lines ran: an edit elsewhere could be neither convicted nor cleared."""

    def __init__(self, data: bytes, ran: list[int]) -> None:
        self.data = data
        self.tree = ast.parse(data)
        self._lines = data.splitlines()
        self._ran = set(ran)
        self.functions = [n for n in ast.walk(self.tree) if isinstance(n, ast.FunctionDef) and self.ran(n.body[-1])]

    def ran(self, node: ast.stmt | ast.expr) -> bool:
        return node.lineno in self._ran

    def calls(self, within: ast.AST | None = None) -> Iterator[ast.Call]:
        for node in ast.walk(within or self.tree):
            if isinstance(node, ast.Call) and self.ran(node):
                operands = [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
                if all(operand.lineno == operand.end_lineno for operand in operands):
                    yield node

    def text(self, node: ast.expr) -> str:
        return self._lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()

    def edit(self, kind: str, *replacements: tuple[ast.expr, object]) -> Edit:
        splices = (Splice(n.lineno, n.col_offset, n.end_col_offset or 0, str(text)) for n, text in replacements)
        return Edit(kind, tuple(splices))

    def repeated_widths(self) -> list[list[ast.Constant]]:
        """The places of each width that is written more than once, and only on lines that ran."""
        places: dict[int, list[ast.Constant]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Constant) and (value := integer(node)) and value >= 16:
                places.setdefault(value, []).append(node)
        return [nodes for nodes in places.values() if len({n.lineno for n in nodes}) > 1 and all(map(self.ran, nodes))]
