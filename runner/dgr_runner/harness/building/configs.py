"""Candidates for an argument that holds a model's configuration."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import difflib
import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

from dgr_runner.loading.project import CONFIG_SUFFIXES, Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import Value
from dgr_runner.reading.signatures import parameters_of, required
from dgr_runner.reading.usage import Usage
from dgr_runner.recipes.config_files import read_config


class ConfigSource:
    def __init__(self, project: Project, related: list[str]) -> None:
        self._project = project
        self._files = [path for path in related if path.endswith(CONFIG_SUFFIXES)][:12]
        self._code = [path for path in related if path.endswith(".py")][:12]
        self._parsed: list[tuple[str, list[str], dict[str, Any]]] | None = None

    def section_for(self, target: Any) -> dict[str, Value]:
        """The part of a configuration file whose keys are this constructor's parameters."""
        accepted = parameters_of(target)
        needed = {parameter.name for parameter in required(target)}
        sections = self._sections() if needed else []
        for path, keys, section in sections:
            shared = [key for key in section if key in accepted]
            named = str(section.get("_target_", "")).endswith(f".{target.__name__}")
            if named or (needed <= set(shared) and len(shared) >= max(2, len(section) - 2)):
                return {key: {"file": path, "section": [*keys, key]} for key in shared}
        # A section that has most of them probably belongs to a model that passes them down.
        partial = [(len(needed.intersection(section)), path, keys) for path, keys, section in sections]
        count, path, keys = max(partial, key=lambda found: found[0], default=(0, "", []))
        if count < max(3, len(needed) / 2):
            return {}
        section = next(found for file, at, found in sections if (file, at) == (path, keys))
        return {key: {"file": path, "section": [*keys, key], "guessed": True} for key in section if key in needed}

    def classes(self, owner: Any, usage: Usage) -> list[type]:
        """The configuration classes in sight: the declared one, those that have the fields read, the nearest named."""
        scope = vars(sys.modules[owner.__module__])
        found = {
            cls.__name__: cls
            for cls in scope.values()
            if isinstance(cls, type) and cls.__name__ in vocabulary.CONFIG_CLASS and self._is_concrete(cls)
        }

        def fit(name: str) -> tuple[int, float]:
            fields = {*dir(found[name]), *parameters_of(found[name])}
            similarity = difflib.SequenceMatcher(None, name, f"{owner.__name__}Config").ratio()
            return -len(fields.intersection(usage.attributes)), -similarity

        declared = getattr(owner, "config_class", None)
        ranked = [found[name] for name in sorted(found, key=fit)[:3]]
        return list(dict.fromkeys([declared, *ranked] if isinstance(declared, type) else ranked))

    def loaded(self, usage: Usage) -> list[Value]:
        """Sections of files that have the fields read, and what the project's own loaders return."""
        read = {*usage.attributes, *usage.keys}
        sections = [
            (len(read.intersection(section)), path, keys)
            for path, keys, section in self._sections()
            if read.intersection(section) or (not read and (not keys or "model" in keys[-1]))
        ]
        sections.sort(key=lambda found: -found[0])
        # Which file goes with which model is our guess, however real the values.
        files: list[Value] = [{"file": path, "section": keys, "guessed": True} for _, path, keys in sections[:3]]
        return [*files, *list(self._loaders(sections[0][1] if sections else next(iter(self._files), None)))[:3]]

    def _loaders(self, file: str | None) -> Iterator[Value]:
        for path in self._code:
            for node in self._project.syntax(path).body if re.search("conf|cfg|arg|opt|util", path) else ():
                if isinstance(node, ast.FunctionDef) and node.name in vocabulary.CONFIG_LOADER:
                    needed = node.args.args[: len(node.args.args) - len(node.args.defaults)]
                    if not needed or (len(needed) == 1 and file):
                        symbol = f"{self._project.module_name(path)[1]}:{node.name}"
                        yield {"symbol": symbol, "args": {a.arg: {"value": file} for a in needed}, "guessed": True}

    def _is_concrete(self, cls: type) -> bool:
        return bool(self._project.symbol(cls) or dataclasses.is_dataclass(cls) or hasattr(cls, "model_type")) and (
            not inspect.isabstract(cls) and getattr(cls, "model_type", None) != ""
        )

    def _sections(self) -> list[tuple[str, list[str], dict[str, Any]]]:
        if self._parsed is None:
            self._parsed = []
            for path in self._files:
                with contextlib.suppress(Exception):
                    pending: list[tuple[list[str], Any]] = [([], read_config(path))]
                    for keys, section in pending:
                        if isinstance(section, dict):
                            self._parsed.append((path, keys, section))
                            nested = section.items() if len(keys) < 4 else ()
                            pending += [([*keys, key], value) for key, value in nested if isinstance(key, str)]
        return self._parsed
