"""Loads native libraries in the project's order. The first to need a system library chooses its release."""

from __future__ import annotations

import ast
import contextlib
import importlib
import os
from collections.abc import Iterator

from dgr_runner.declined import Declined
from dgr_runner.loading.libraries import file_of
from dgr_runner.loading.project import Project

# No guard is up yet, so only those that are known to do nothing at import.
BEFOREHAND = ("scipy", "pandas", "sklearn", "torch", "jax")
FRAMEWORKS = ("tensorflow", "keras")


def import_as_project_does(project: Project, entry: str) -> None:
    """Up to the first of Keras and TensorFlow."""
    for name in _libraries_of(project, entry, project.search_path(entry), {entry}):
        if name in BEFOREHAND:
            with contextlib.suppress(Exception):  # the project's own import reports it
                importlib.import_module(name)
        elif name in FRAMEWORKS and file_of(name):
            try:
                importlib.import_module(name)
            except Exception as error:
                cause = str(error).strip().partition("\n")[0]
                raise Declined("stopped", f"`import {name}` fails here ({type(error).__name__}: {cause})") from error
            return


def _libraries_of(project: Project, path: str, folders: list[str], seen: set[str]) -> Iterator[str]:
    """The top-level packages that a file imports, also by way of the project's other files."""
    for module, level in _imports_in(project.syntax(path)):
        beside = os.path.normpath(os.path.join(project.absolute(path), *[os.pardir] * level))
        stems = [os.path.join(folder, *module.split(".")) for folder in ([beside] if level else folders)]
        files = (name for stem in stems for name in (f"{stem}.py", os.path.join(stem, "__init__.py")))
        own = project.relative(next(filter(os.path.isfile, files), None))
        if own and own not in seen:
            seen.add(own)
            yield from _libraries_of(project, own, folders, seen)
        elif not own and not level:
            yield module.partition(".")[0]


def _imports_in(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for statement in tree.body:
        if isinstance(statement, ast.Import):
            yield from ((alias.name, 0) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            prefix = f"{statement.module}." if statement.module else ""
            yield statement.module or "", statement.level
            yield from ((prefix + alias.name, statement.level) for alias in statement.names)
