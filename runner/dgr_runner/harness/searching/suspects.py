"""The names that a failure points to, so that the search changes those first."""

from __future__ import annotations

import ast
import re

from dgr_runner.loading.project import Project
from dgr_runner.reading.syntax import words_in

FRAMES_READ = 6


class Suspects:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._near: dict[tuple[str, int], list[str]] = {}

    def place(self, error: BaseException | None) -> tuple[int, ...]:
        """The lines that were running, outermost first. A later line is further on."""
        return tuple(site["line"] for site in self._project.frames(error.__traceback__)) if error else ()

    def of(self, error: BaseException | None) -> list[str]:
        """The words of the message, then of each failing statement from the innermost out."""
        if error is None:
            return []
        words = re.findall(r"[A-Za-z_]\w*", str(error)[:400])
        for site in self._project.frames(error.__traceback__)[::-1][:FRAMES_READ]:
            key = site["path"], site["line"]
            if key not in self._near:
                self._near[key] = _words_behind(self._project.syntax(key[0]), key[1])
            words += self._near[key]
        return list(dict.fromkeys(words))


def _words_behind(tree: ast.Module, line: int) -> list[str]:
    """Those of a statement, of the conditions around it, and of the assignments that gave them their values."""
    holder = next((node for node in tree.body if node.lineno <= line <= (node.end_lineno or 0)), None)
    statements = [node for node in ast.walk(holder) if isinstance(node, ast.stmt)] if holder else []
    words: list[str] = []
    for node in reversed(statements):
        if node.lineno <= line <= (node.end_lineno or 0):
            head = getattr(node, "test", None) or getattr(node, "iter", None)
            words += sorted(words_in(head or node)) if head or not hasattr(node, "body") else []
    assignments = [
        (words_in(node.targets[0]) - {"self"}, words_in(node.value))
        for node in statements
        if isinstance(node, ast.Assign) and node.lineno < line
    ]
    for _ in range(2):
        known = set(words)
        words += [word for targets, sources in assignments if targets & known for word in sorted(sources - known)]
    return words
