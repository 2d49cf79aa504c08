"""Whether an assertion can have anything to do with the project."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Callable

from dgr_runner.loading.rewrite import DEFINITIONS, FUNCTIONS, own_lines

# Through these, a witness gets at the project without importing it by name.
LOADERS = ("runpy", "importlib", "__import__")


def depends_on_project(tree: ast.Module, line: int, is_project: Callable[[str], bool]) -> bool:
    """Follows names, and not values: any statement may pass the project's results to each name in it."""
    tainted, libraries = set(LOADERS), set(vars(builtins)) | {"self"}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            package = (getattr(node, "module", None) or alias.name).partition(".")[0]
            is_ours = is_project(package) or package in LOADERS
            if is_ours and alias.name == "*":
                return _names_deciding(tree, line) - libraries != set()
            (tainted if is_ours else libraries).add(alias.asname or alias.name.partition(".")[0])
        if isinstance(node, FUNCTIONS) and node.name.startswith("test"):  # fixtures
            tainted.update(each.arg for each in node.args.args[: len(node.args.args) - len(node.args.defaults)])
    libraries -= tainted
    groups = [names - libraries for names in _groups(tree)]
    while spreading := [names for names in groups if names & tainted and names - tainted]:
        tainted.update(*spreading)
    return bool(_names_deciding(tree, line) & tainted)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _header(statement: ast.stmt) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, (ast.stmt, ast.excepthandler)):
            yield child


def _groups(tree: ast.Module) -> Iterator[set[str]]:
    for node in ast.walk(tree):
        if isinstance(node, DEFINITIONS) and not node.name.lower().startswith("test"):
            yield {node.name, *_names_in(node), *(each.arg for each in ast.walk(node) if isinstance(each, ast.arg))}
        elif isinstance(node, (ast.Try, ast.If)):
            yield _names_in(node) if isinstance(node, ast.Try) else _names_in(node.test) | _assigned(node)
        elif isinstance(node, ast.stmt) and not isinstance(node, ast.Assert):
            yield {name for part in _header(node) for name in _names_in(part)}


def _assigned(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def _names_deciding(tree: ast.Module, line: int) -> set[str]:
    """Those in the statement on that line, and in what decides whether it is reached."""
    names: set[str] = set()
    for node in ast.walk(tree):
        if not isinstance(node, ast.stmt) or not node.lineno <= line <= (node.end_lineno or 0):
            continue
        if isinstance(node, (ast.Assert, ast.If, ast.While)):
            names |= _names_in(node.test)
        elif isinstance(node, ast.Try) or (line in own_lines(node) and not isinstance(node, ast.Raise)):
            names |= _names_in(node)
    return names
