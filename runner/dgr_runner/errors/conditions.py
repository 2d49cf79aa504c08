"""Under what condition code refused, since the message of an `assert` is often empty."""

from __future__ import annotations

import ast
import functools
import linecache
from collections.abc import Collection


def condition_of(error: BaseException, words: Collection[str]) -> str:
    """That of the `assert` that raised, or of the `if` around the `raise`. Empty if its function has no such word."""
    traceback = error.__traceback__
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    if not traceback:
        return ""
    code = traceback.tb_frame.f_code
    # A search meets many errors, and parsing a library's file for each would be slow.
    if not any(word in code.co_names or word in code.co_consts for word in words):
        return ""
    return _condition_at(code.co_filename, traceback.tb_lineno or 0)


@functools.cache
def _condition_at(filename: str, line: int) -> str:
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except (SyntaxError, ValueError):
        return ""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assert, ast.If)):
            refusal = node if isinstance(node, ast.Assert) else node.body[-1]
            if isinstance(refusal, (ast.Assert, ast.Raise)) and refusal.lineno <= line <= (refusal.end_lineno or 0):
                return ast.unparse(refusal.test if isinstance(refusal, ast.Assert) else node.test)
    return ""
