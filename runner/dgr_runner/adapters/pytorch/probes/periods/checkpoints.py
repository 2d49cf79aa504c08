"""Round trip: what the script saves, the project's own loaders can read."""

from __future__ import annotations

import ast
import os
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from dgr_runner.adapters.pytorch.probes.watching import Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Model
from dgr_runner.protocol import Site

MOST_FILES = 120
# What each wrapper puts before the keys of a `state_dict`, and the call that makes it.
PREFIXES = {"_orig_mod.": "compile", "module.": "DataParallel"}


class Checkpoints(Watcher):
    def __init__(self, log: Log, models: Callable[[], list[Model]]) -> None:
        super().__init__(log)
        self._models = models
        self._files: list[str] = []
        self._saved: list[tuple[Mapping[Any, Any], Site | None]] = []

    def saving(self, args: Args, site: Site | None) -> None:
        if isinstance(args[0], Mapping) and all(site != known for _, known in self._saved):
            self._saved.append((args[0], site))

    def conclude(self) -> None:
        if self._saved:
            self._files = self._users()
            self._check_entries()
            for prefix, wrapper in PREFIXES.items():
                self._check_prefix(prefix, wrapper)

    def _users(self) -> list[str]:
        """The files that ran, and those near the script that name one of its models."""
        source, project = self.log.source, self.log.source.project
        folders = dict.fromkeys([posixpath.dirname(source.loaded()[0]), ""])
        near = [posixpath.join(each, name) for each in folders for name in sorted(os.listdir(project.absolute(each)))]
        others = [path for path in [*source.files(), *near] if path.endswith(".py")][:MOST_FILES]
        names = [type(model).__name__ for model in self._models()]
        users = [path for path in others if any(name in project.source(path) for name in names)]
        return list(dict.fromkeys([*source.loaded(), *users]))

    def _check_prefix(self, prefix: str, wrapper: str) -> None:
        source, fact = self.log.source, f"no key is saved with {prefix}"
        wrapped = [
            site
            for saved, site in self._saved
            for state in (saved, *saved.values())
            if isinstance(state, Mapping) and state and all(str(key).startswith(prefix) for key in state)
        ]
        if not wrapped:
            return self.log.sound(fact)
        is_stripped = source.mention(rf"""["']\^?{prefix[:-1]}|consume_prefix""", [*self._files, *source.files()])
        plain = [path for path in self._files if f"{wrapper}(" not in source.project.source(path)]
        loader = source.mention(r"\.load_state_dict\(", plain)
        if loader and not is_stripped:
            self.log.report(
                "checkpoint-refused",
                prefix,
                f"the checkpoint is saved from the result of `{wrapper}`, so each key starts with `{prefix}`, and "
                f"{loader['path']}:{loader['line']} loads it into a plain model",
                [source.mention(rf"{wrapper}\(", source.loaded()), wrapped[0], loader],
                fact,
                alone=False,
                hint={"kind": "law"},
            )
        return None

    def _check_entries(self) -> None:
        held = {key for saved, _ in self._saved for key in saved}
        for key, site in self._entries_read():
            fact = f"{site['path']} finds {key} in the checkpoint"
            if key in held:
                self.log.sound(fact)
                continue
            self.log.report(
                "checkpoint-refused",
                f"{site['path']} {key}",
                f"the checkpoint has no entry `{key}`, which {site['path']}:{site['line']} reads",
                [*(saved_at for _, saved_at in self._saved), site],
                fact,
                alone=False,
                hint={"kind": "law"},
            )

    def _entries_read(self) -> Iterator[tuple[str, Site]]:
        """Those that code takes from the result of `torch.load` without asking whether they are there."""
        source = self.log.source
        for path in self._files:
            nodes = list(ast.walk(source.project.syntax(path))) if ".load(" in source.project.source(path) else []
            names = {ast.unparse(n.targets[0]) for n in nodes if isinstance(n, ast.Assign) and _loads(n.value)}
            asked = {ast.unparse(n.left) for n in nodes if isinstance(n, ast.Compare)}
            for node in nodes:
                is_read = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)
                if not (is_read and isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)):
                    continue
                if (_loads(node.value) or ast.unparse(node.value) in names) and ast.unparse(node.slice) not in asked:
                    yield str(node.slice.value), {"path": path, "line": node.lineno}


def _loads(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "torch.load"
