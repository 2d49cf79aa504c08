"""Tells a name that this machine, or our way of loading, left unset from one that the project never defines."""

from __future__ import annotations

import ast
import re
import traceback

from dgr_runner.loading.absent import what_is_lacking
from dgr_runner.loading.project import Project
from dgr_runner.loading.rewrite import names_bound_by


def optional_import(error: BaseException | None, project: Project) -> ModuleNotFoundError | None:
    """The error behind it, if the line uses the `None` that its file puts in the place of a missing package."""
    frames = list(traceback.walk_tb(error.__traceback__)) if error and "NoneType" in str(error) else []
    frame, line = frames[-1] if frames else (None, 0)
    if not frame or not (path := project.relative(frame.f_code.co_filename)):
        return None
    used = {node.id for node in project.nodes(path) if isinstance(node, ast.Name) and node.lineno == line}
    for block in (node.body for node in project.nodes(path) if isinstance(node, ast.Try)):
        for statement in (each for each in block if isinstance(each, (ast.Import, ast.ImportFrom))):
            if any(frame.f_globals.get(name, ...) is None for name in used & names_bound_by(statement)):
                module = getattr(statement, "module", None) or statement.names[0].name
                return ModuleNotFoundError(name=module.partition(".")[0])
    return None


def unset_global(error: BaseException | None, project: Project) -> str | None:
    """Why the project is not to blame for an error about a name, if it is not."""
    if missing := optional_import(error, project):
        return what_is_lacking(missing)
    named = re.search(r"name '(\w+)' is not defined", str(error)) if type(error) is NameError else None
    frames = list(traceback.walk_tb(error.__traceback__)) if error and named else []
    path = project.relative(frames[-1][0].f_code.co_filename) if frames else None
    if not named or not path:
        return None
    frame, line = frames[-1]
    name, tree = named[1], project.syntax(path)
    # At the top level, a statement further down comes too late.
    statements = [node for node in tree.body if frame.f_code.co_name != "<module>" or node.lineno < line]
    declared = any(isinstance(node, ast.Global) and name in node.names for node in ast.walk(tree))
    if declared or any(name in names_bound_by(statement) for statement in statements):
        return f"it needs `{name}`, which only running its script sets"
    if cause := frame.f_globals.get("_dgr_star_import"):
        return f"it needs `{name}`, which may come from an import that failed ({cause})"
    if re.search(r"\b(exec|globals)\(", project.source(path)):
        return f"it needs `{name}`, which its file may set indirectly"
    return None
