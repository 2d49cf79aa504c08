"""Whether a comparison of sizes was part of the check that raised, or of an earlier one that passed."""

from __future__ import annotations

import ast
import inspect
import linecache
import traceback
from functools import lru_cache
from itertools import islice
from types import CodeType

# The innermost frames at some moment, each with its line.
Stack = tuple[tuple[CodeType, int], ...]
MOST_FRAMES = 8


@lru_cache(maxsize=8)
def _parse(source: str) -> ast.Module:
    """A search fails at the same check many times, often in a long file of the framework's."""
    return ast.parse(source)


def stack_here() -> Stack:
    frames = islice(traceback.walk_stack(inspect.currentframe()), MOST_FRAMES)
    return tuple((frame.f_code, line) for frame, line in frames)


def led_to(stack: Stack, error: BaseException) -> bool:
    raising = {frame.f_code: line for frame, line in traceback.walk_tb(error.__traceback__)}
    shared = next(((code, line) for code, line in stack if code in raising), None)
    return shared is None or _decides(shared[0].co_filename, shared[1], raising[shared[0]])


def _decides(filename: str, compared: int, raised: int) -> bool:
    """In the same statement of their function, or in the one before, as in `fits = a == b` and `assert fits`."""
    if compared == raised:
        return True
    try:
        tree = _parse("".join(linecache.getlines(filename)))
    except SyntaxError:
        return True
    scopes = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and _holds(node, raised)]
    body = (scopes[-1] if scopes else tree).body
    for before, statement in zip([None, *body], body):
        if _holds(statement, raised):
            prepares = before is not None and not isinstance(before, ast.Assert) and _holds(before, compared)
            return prepares or _holds(statement, compared)
    return True


def _holds(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)
