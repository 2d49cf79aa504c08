"""Finds the project's files that name a definition."""

from __future__ import annotations

import ast
import functools
import os
import posixpath
import re

from dgr_runner.loading.project import CONFIG_SUFFIXES, Project
from dgr_runner.loading.rewrite import DEFINITIONS
from dgr_runner.reading.syntax import called_name, words_in

MOST_FILES_READ = 1500
MOST_USERS = 8
MOST_CONFIGS = 12
LARGEST_CONFIG = 50_000
README = "README.md"
EXAMPLE = re.compile(r"^```py\w*[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
TOOL_CONFIG = re.compile(r"(^|/)(\.|package|pyproject|dgr|environment|mkdocs|docker|codecov)")


def runs_when_imported(tree: ast.Module) -> bool:
    """Whether it is a script with no `if __name__ == "__main__"` around its work."""
    loose = [node for node in tree.body if not isinstance(node, DEFINITIONS)]
    unguarded = [node for node in loose if "__name__" not in words_in(getattr(node, "test", node))]
    called = {called_name(each) for node in unguarded for each in ast.walk(node) if isinstance(each, ast.Call)}
    return bool(called & {"parse_args", "parse_known_args", "backward", "fit", "train", "main", "learn"})


class Sources:
    def __init__(self, project: Project, near: str) -> None:
        self._project = project
        self._near = near
        self._users: dict[str, list[str]] = {}

    @functools.cached_property
    def _paths(self) -> list[str]:
        """The nearest first."""
        files = (os.path.join(folder, name) for folder, _, names in os.walk(self._project.root) for name in names)
        paths = filter(None, map(self._project.relative, files))
        return sorted(paths, key=lambda path: (-len(posixpath.commonpath([path, self._near])), path))

    def configs(self) -> list[str]:
        paths = (path for path in self._paths if path.endswith(CONFIG_SUFFIXES) and not TOOL_CONFIG.search(path))
        small = [path for path in paths if os.path.getsize(self._project.absolute(path)) < LARGEST_CONFIG]
        return small[:MOST_CONFIGS]

    def mentioning(self, word: str) -> list[str]:
        """Tests first, since their values are small and need no data."""
        if word not in self._users:
            code = [path for path in self._paths if path.endswith(".py")][:MOST_FILES_READ]
            whole = re.compile(rf"\b{re.escape(word)}\b")
            texts = ((path, self._project.source(path)) for path in code)
            found = [path for path, text in texts if word in text and whole.search(text)]
            self._users[word] = sorted(found, key=lambda path: "test" not in path)[:MOST_USERS]
        return self._users[word]

    def trees(self, word: str) -> list[tuple[str, ast.Module]]:
        """Those files, and the README's examples."""
        trees = [(path, self._project.syntax(path)) for path in self.mentioning(word)]
        for example in [text for text in EXAMPLE.findall(self._project.source(README)) if word in text][:2]:
            try:
                trees.append((README, ast.parse(example)))
            except (SyntaxError, ValueError):
                continue
        return trees
