"""What a call may alter in a model, and what it may have been waiting for."""

from __future__ import annotations

import ast
import copy
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, Callable

from dgr_runner.framework import Adapter
from dgr_runner.loading.project import Project

MOST_HOLDERS = 100_000


@contextmanager
def put_back(root: object, adapter: Adapter, project: Project) -> Iterator[None]:
    """Every attribute and item under `root` is afterwards the object that it was before."""
    saved: list[tuple[Any, Any]] = []
    seen: set[int] = set()
    is_own: dict[type, bool] = {}
    waiting = [root]
    while waiting and len(saved) < MOST_HOLDERS:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        kind = type(value)
        if kind not in is_own:
            is_own[kind] = adapter.is_model(value) or kind in (Namespace, SimpleNamespace) or bool(project.symbol(kind))
        if isinstance(value, dict):
            saved.append((value, list(dict.items(value))))
            waiting += dict.values(value)
        elif kind in (list, set):
            saved.append((value, copy.copy(value)))
            waiting += saved[-1][1]
        elif is_own[kind] and not isinstance(value, type):
            waiting.append(getattr(value, "__dict__", None))
    try:
        yield
    finally:
        for holder, content in saved:
            _refill(holder, content)


def _refill(holder: Any, content: Any) -> None:
    if isinstance(holder, list):
        holder[:] = content
        return
    # One that cannot be changed has not been.
    is_alike = isinstance(holder, dict) and len(holder) == len(content)
    if is_alike and all(key in holder and dict.get(holder, key) is item for key, item in content):
        return
    holder.clear()
    holder.update(content)


def is_unprepared(error: BaseException, project: Project, set_elsewhere: Callable[[str], bool]) -> bool:
    """Whether a failing statement reads an attribute that is still empty, and that other code would have filled."""
    traceback = error.__traceback__
    while traceback:
        frame, line = traceback.tb_frame, traceback.tb_lineno
        path, holder = project.relative(frame.f_code.co_filename), frame.f_locals.get("self")
        names = _read_from_self(project.syntax(path), line) if path and holder is not None else []
        for name in names:
            is_library_s = any(name in vars(cls) and not project.symbol(cls) for cls in type(holder).__mro__)
            if (is_library_s or set_elsewhere(name)) and _is_empty(holder, name):
                return True
        traceback = traceback.tb_next
    return False


def _read_from_self(tree: ast.Module, line: int) -> list[str]:
    """In the function that holds the line, up to that line: the value may have gone through a variable."""
    return [
        node.attr
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and function.lineno <= line <= (function.end_lineno or 0)
        for node in ast.walk(function)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self" and node.lineno <= line
    ]


def _is_empty(holder: object, name: str) -> bool:
    try:
        value = getattr(holder, name)
    except Exception:
        return True
    return value is None or (isinstance(value, (list, dict, tuple)) and not value)
