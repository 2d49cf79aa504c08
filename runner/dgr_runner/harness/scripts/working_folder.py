"""The folder from which a script is meant to be started."""

from __future__ import annotations

import ast
import os
import re

from dgr_runner.loading.project import NOTEBOOK, Project

LOOKS_LIKE_A_PATH = re.compile(r"[\w. -]*[./][\w./ -]*")
MOST_FILES = 30


def working_folder(project: Project, script: str) -> str:
    """Its own if more of the paths written there lead somewhere from it than from the root. Jupyter starts there."""
    folder = os.path.dirname(project.absolute(script))
    if folder == project.root or not os.path.isdir(folder):
        return project.root
    beside = [name for name in sorted(os.listdir(folder)) if name.endswith(".py")][:MOST_FILES]
    paths = {
        node.value
        for file in {script, *(os.path.join(os.path.dirname(script), name) for name in beside)}
        for node in project.nodes(file)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 200
        if LOOKS_LIKE_A_PATH.fullmatch(node.value) and not node.value.endswith(".py")
    }

    def found_from(start: str) -> int:
        targets = (os.path.normpath(os.path.join(start, path)) for path in paths)
        return sum(target != start and bool(project.relative(target)) and os.path.exists(target) for target in targets)

    return folder if found_from(folder) + script.endswith(NOTEBOOK) > found_from(project.root) else project.root
