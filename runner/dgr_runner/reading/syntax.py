"""Small questions about a syntax tree."""

from __future__ import annotations

import ast


def words_in(node: ast.AST) -> set[str]:
    """The names, attributes and strings in a piece of code."""
    found = (
        getattr(inner, "id", None) or getattr(inner, "attr", None) or getattr(inner, "value", None)
        for inner in ast.walk(node)
    )
    return {word for word in found if isinstance(word, str)}


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None) or ""
