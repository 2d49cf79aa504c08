"""The names that a disguise must leave alone, because something outside their file may ask for them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from bench.gate.case import Case
from bench.gate.disguise.spellings import LIBRARIES


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_library(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in LIBRARIES


def _looked_up(oracle: str) -> Iterator[str]:
    """An oracle reaches into the code as in `module.nn`, `script["np"]` or `"nn.Linear" in source`, or replaces a
    library's member, which a `from` import would have bound already."""
    for node in ast.walk(ast.parse(oracle)):
        if isinstance(node, ast.Attribute) and (isinstance(node.ctx, ast.Store) or not _is_library(node)):
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from words(node.value)


def _borrowed(source: str) -> Iterator[str]:
    """What one file takes from another, as in `from model import nn`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.level or (node.module or "").split(".")[0] not in LIBRARIES):
            for alias in node.names:
                yield from words(source if alias.name == "*" else alias.name)


def needed_names(case: Case) -> set[str]:
    names = {*_looked_up(case.oracle), *_borrowed(case.oracle)}
    for layer in (case.base, case.head, case.fixed):
        for path, content in layer.items():
            if path.endswith(".py"):
                with suppress(SyntaxError, ValueError):  # that can be the case's bug
                    names.update(_borrowed(content.decode()))
    return names
