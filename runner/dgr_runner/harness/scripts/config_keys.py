"""Counts a changed line of a Hydra configuration as reached once the project has read its key."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Iterator
from typing import Any, Callable

from dgr_runner import patches
from dgr_runner.harness.scripts.hooks import Hooks
from dgr_runner.loading.project import Project
from dgr_runner.opaque import GraphNode

Key = tuple[str, ...]
Line = tuple[str, int]


class ConfigKeys:
    def __init__(self, project: Project, watch: dict[str, list[int]], hooks: Hooks) -> None:
        self._project = project
        self._watch = {path: set(lines) for path, lines in watch.items() if path.endswith(".yaml")}
        self._hooks = hooks
        self._lines: dict[Key, set[Line]] = {}  # by the key that they set in the composed configuration
        self._composing = False

    def install(self) -> None:
        if not self._watch:
            return
        omegaconf = importlib.import_module("omegaconf")
        loader = importlib.import_module("hydra._internal.config_loader_impl").ConfigLoaderImpl
        patches.wrap(loader, "load_configuration", self._while_composing)
        patches.wrap(loader, "_load_single_config", self._on_load)
        patches.wrap(omegaconf.basecontainer.BaseContainer, "_resolve_with_default", self._on_get)
        patches.wrap(omegaconf.base.Container, "_resolve_node_interpolation", self._on_reference)
        patches.wrap(omegaconf.OmegaConf, "to_container", lambda real: staticmethod(self._on_conversion(real)))

    def note_all(self, node: Any) -> None:
        """The node is used whole, with every key under it."""
        if self._lines and not self._composing and type(node).__module__.startswith("omegaconf."):
            read = tuple(re.findall(r"[^.\[\]]+", node._get_full_key(None)))
            for key in [key for key in self._lines if key[: len(read)] == read[: len(key)]]:
                self._hooks.reached |= self._lines.pop(key)

    def _while_composing(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def load_configuration(*args: object, **kwargs: object) -> Any:
            self._composing = True
            try:
                return real(*args, **kwargs)
            finally:
                self._composing = False

        return load_configuration

    def _on_load(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def load(loader: object, default: Any, repo: object) -> Any:
            result = real(loader, default, repo)
            # Files come in the order of their merging, and nobody reads a value that a later one replaces.
            content = importlib.import_module("omegaconf").OmegaConf.to_container(result.config)
            self._lines = {key: lines for key, lines in self._lines.items() if not _sets(content, key)}
            ending = f"/{default.config_path.removesuffix('.yaml')}.yaml"
            opened = [path for path in self._project.configs_read if f"/{path}".endswith(ending)]
            if opened and (path := min(opened, key=len)) in self._watch:
                self._expect(path, tuple(filter(None, (default.package or "").split("."))))
            return result

        return load

    def _expect(self, path: str, package: Key) -> None:
        document = importlib.import_module("yaml").compose(self._project.source(path))
        for key, numbers in _leaves(document, (), set()) if document else ():
            if lines := {(path, number) for number in numbers & self._watch[path]}:
                self._hooks.config_lines |= lines
                if key[:1] == ("defaults",) or (package + key)[:1] == ("hydra",):
                    self._hooks.reached |= lines  # these are for Hydra itself
                else:
                    self._lines[package + key] = lines

    def _on_get(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def resolve(container: object, key: object, value: Any, *args: object, **kwargs: object) -> Any:
            if not isinstance(vars(value).get("_content"), dict):
                self.note_all(value)
            return real(container, key, value, *args, **kwargs)

        return resolve

    def _on_reference(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def resolve(*args: object, **kwargs: object) -> Any:
            node = real(*args, **kwargs)
            self.note_all(node)
            return node

        return resolve

    def _on_conversion(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def to_container(cfg: object, **options: object) -> Any:
            # A library converts a configuration to print it.
            if self._project.relative(sys._getframe(1).f_code.co_filename):
                self.note_all(cfg)
            return real(cfg, **options)

        return to_container


def _leaves(node: GraphNode, key: Key, headings: set[int]) -> Iterator[tuple[Key, set[int]]]:
    """Each value that is no mapping, with its lines and those of the keys above it. A list is one value."""
    if node.id == "mapping" and node.value:
        for name, value in node.value:
            yield from _leaves(value, (*key, str(name.value)), {*headings, name.start_mark.line + 1})
    else:
        yield key, headings | _lines_of(node)


def _lines_of(node: GraphNode) -> set[int]:
    if node.id == "scalar":
        return {node.start_mark.line + 1}
    parts = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
    return {line for part in parts for line in _lines_of(part)}


def _sets(content: object, key: Key) -> bool:
    if not key or not isinstance(content, dict):
        return content != "???"
    return key[0] in content and _sets(content[key[0]], key[1:])
