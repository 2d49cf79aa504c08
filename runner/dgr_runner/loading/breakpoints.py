"""Names a breakpoint that was left in the code."""

from __future__ import annotations

import ast
import sys

from dgr_runner import patches
from dgr_runner.loading.absent import Absent
from dgr_runner.loading.libraries import Libraries
from dgr_runner.loading.project import Project
from dgr_runner.sandbox.guards import Refused

DEBUGGERS = ("pdb", "ipdb")


class Breakpoint(Exception):
    pass


def watch_breakpoints(project: Project, libraries: Libraries) -> None:
    def stop(*_: object, **__: object) -> None:
        site = project.here()
        # One behind a condition is an aid that its author keeps, and our made-up values may be what met the condition.
        if site and not _is_conditional(project.syntax(site["path"]), site["line"]):
            raise Breakpoint("a breakpoint was left here; it waits for a debugger, and ends a job without a terminal")

    patches.replace(sys, "breakpointhook", stop)
    for name in DEBUGGERS:
        debugger = Absent(Refused(f"it needs `{name}`, which a review does not load"))
        vars(debugger)["set_trace"] = stop
        libraries.replace(name, debugger)


def _is_conditional(module: ast.Module, line: int) -> bool:
    guards = (node for node in ast.walk(module) if isinstance(node, (ast.If, ast.IfExp, ast.ExceptHandler)))
    return any(node.lineno <= line <= (node.end_lineno or 0) for node in guards)
