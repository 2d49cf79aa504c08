"""Finds, without running anything, the modules that a project defines and the code that uses them."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from dgr_runner.loading.project import CONFIG_SUFFIXES
from dgr_runner.protocol import Build

MOST_HOSTS = 4
MOST_RELATED = 40


@dataclass(frozen=True)
class Module:
    path: str
    name: str


class Census:
    def __init__(self, root: Path, folders: list[str]) -> None:
        """`folders` hold the files to read, relative to `root`."""
        files = sorted(file for folder in folders for file in (root / folder).rglob("*") if ".git" not in file.parts)
        paths = {file.relative_to(root).as_posix(): file for file in files if file.is_file()}
        self._configs = [path for path in paths if path.endswith(CONFIG_SUFFIXES) and not path.startswith(".")]
        self._sources = {path: file.read_text(errors="replace") for path, file in paths.items() if file.suffix == ".py"}
        self._trees: dict[str, ast.Module] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._sources)

    def modules(self, path: str) -> list[Module]:
        """Each class with a `forward` of its own, apart from autograd functions. Those that use others come first."""
        classes = [
            node
            for node in ast.walk(self._tree(path))
            if isinstance(node, ast.ClassDef) and node.bases
            if not any(ast.unparse(base).endswith("Function") for base in node.bases)
            if any(isinstance(m, ast.FunctionDef) and m.name == "forward" and _takes_self(m) for m in node.body)
        ]
        held = {name for node in classes for method in node.body for name in _names_in(method) - {node.name}}
        classes.sort(key=lambda node: (node.name in held, -len(node.body)))
        return list(dict.fromkeys(Module(path, node.name) for node in classes))

    def related(self, module: Module) -> list[str]:
        """Its own file, those that name it, its neighbours and the configuration files, nearest first."""
        folder = module.path.rpartition("/")[0]
        users = [path for path, source in self._sources.items() if module.name in source]
        neighbours = [path for path in self._sources if path.rpartition("/")[0] == folder]
        entries = [path for path in self._sources if re.search(r"(^|/)(main|train|data)[^/]*$", path)]
        found = [module.path, *_nearest(entries, module.path)[:2], *_nearest(users, module.path)[:4], *neighbours[:4]]
        found += _nearest(self._configs, module.path)
        return list(dict.fromkeys(found))[:MOST_RELATED]

    def hosts(self, module: Module) -> list[Build]:
        """The classes and factories that lead to it, nearest first, then the scripts."""
        named = re.compile(rf"\b{module.name}\b")
        users = [module.path, *_nearest([p for p, text in self._sources.items() if named.search(text)], module.path)]
        builds: list[Build] = []
        scripts: list[Build] = []
        for path in list(dict.fromkeys(users))[:4]:
            uses = [(_defined_by(node), node, _names_in(node)) for node in self._tree(path).body]
            reached = [module.name]
            for name in reached:
                reached += [own for own, _, names in uses if name in names and own and own not in reached]
            nodes = {own: node for own, node, _ in uses}
            classes = [name for name in reached[1:] if isinstance(nodes[name], ast.ClassDef)]
            factories = [name for name in reached[1:] if _is_factory(nodes[name])]
            factories.sort(key=lambda name: _needs_arguments(nodes[name]))
            builds += [{"framework": "pytorch", "path": path, "name": name} for name in [*factories[:2], *classes[:2]]]
            if "__main__" in self._sources[path] or "parse_args" in self._sources[path]:
                scripts.append({"framework": "pytorch", "path": path})
        return [*builds[:MOST_HOSTS], *scripts[:2]]

    def _tree(self, path: str) -> ast.Module:
        if path not in self._trees:
            try:
                self._trees[path] = ast.parse(self._sources[path].lstrip("\ufeff"))
            except (SyntaxError, ValueError):
                self._trees[path] = ast.Module([], [])
        return self._trees[path]


def _takes_self(method: ast.FunctionDef) -> bool:
    return [argument.arg for argument in [*method.args.posonlyargs, *method.args.args][:1]] != ["ctx"]


def _nearest(paths: list[str], to: str) -> list[str]:
    def shared_folders(path: str) -> int:
        pairs = list(zip(path.split("/")[:-1], to.split("/")[:-1]))
        return next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))

    return sorted(paths, key=shared_folders, reverse=True)


def _defined_by(node: ast.stmt) -> str:
    target = node.targets[0] if isinstance(node, ast.Assign) else None
    return getattr(node, "name", None) or getattr(target, "id", None) or ""


def _names_in(node: ast.stmt) -> set[str]:
    return {getattr(inner, "id", None) or getattr(inner, "attr", "") for inner in ast.walk(node)}


def _is_factory(node: ast.stmt) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.name.startswith("_") or node.name == "main":
        return False
    return any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node))


def _needs_arguments(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and len(node.args.args) > len(node.args.defaults)
