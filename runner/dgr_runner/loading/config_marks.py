"""Has the YAML, JSON and TOML readers return integers that know their place in the project's file."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any

from dgr_runner import patches
from dgr_runner.loading.libraries import Libraries
from dgr_runner.loading.project import CONFIG_SUFFIXES, Project
from dgr_runner.opaque import GraphNode, Library
from dgr_runner.provenance.sizes import Origin, Size

JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|(-?\d+)(?![\d.eE])|[-\d.eE+]+')


class ConfigMarks:
    def __init__(self, project: Project) -> None:
        self._project = project
        # Readers often get text and no name, so the file is taken to be the last one opened that fits.
        self._opened: list[str] = []

    def install(self, libraries: Libraries) -> None:
        sys.addaudithook(self._audit)
        self._patch_json()
        libraries.patch("yaml", self._patch_yaml)
        libraries.patch("omegaconf", _let_sizes_into)
        for module in ("tomllib._parser", "tomli._parser"):
            libraries.patch(module, self._patch_toml)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], (str, os.PathLike)) and str(args[0]).endswith(CONFIG_SUFFIXES):
            path = self._project.relative(os.path.realpath(args[0]))
            if path and self._opened[-1:] != [path]:
                self._opened.append(path)

    def _marked(self, value: int, text: str, line: int, column: int) -> int:
        for path in self._opened[::-1]:
            row = "".join(self._project.source(path).split("\n")[line : line + 1])
            if row[column : column + len(text)] == text:
                start = len(row[:column].encode())
                return Size(Origin("config", value, place=(path, line + 1, start, line + 1, start + len(text))))
        return value

    def _marked_at(self, document: str, start: int, text: str) -> int:
        column = start - document.rfind("\n", 0, start) - 1
        return self._marked(int(text, 0), text, document.count("\n", 0, start), column)

    def _patch_yaml(self, yaml: Library) -> None:
        def construct(loader: Any, node: GraphNode) -> int:
            return self._marked(
                loader.construct_yaml_int(node), node.value, node.start_mark.line, node.start_mark.column
            )

        for loader in (yaml.SafeLoader, yaml.FullLoader, yaml.Loader, yaml.UnsafeLoader):
            patches.wrap(loader, "yaml_constructors", lambda known: {**known, "tag:yaml.org,2002:int": construct})
        dumper = yaml.SafeDumper
        patches.wrap(dumper, "yaml_representers", lambda known: {**known, Size: dumper.represent_int})

    def _patch_json(self) -> None:
        real_loads = json.loads

        def loads(document: Any, **options: Any) -> Any:
            if self._opened and isinstance(document, str) and len(document) < 1 << 16 and not options.get("parse_int"):
                starts = (match.start() for match in JSON_TOKEN.finditer(document) if match[1])
                options["parse_int"] = lambda text: self._marked_at(document, next(starts, 0), text)
            return real_loads(document, **options)

        patches.replace(json, "loads", loads)

    def _patch_toml(self, parser: Any) -> None:
        real_number = parser.match_to_number

        def number(match: re.Match[str], parse_float: object) -> Any:
            value = real_number(match, parse_float)
            return self._marked_at(match.string, match.start(), match[0]) if type(value) is int else value

        patches.replace(parser, "match_to_number", number)


def _let_sizes_into(omegaconf: Library) -> None:
    """OmegaConf checks a value's exact type, and so refuses a subclass of `int`."""
    convert = "_validate_and_convert_impl"

    def keeping(real: Any) -> Any:
        return lambda node, value: value if isinstance(value, Size) else real(node, value)

    def dropping(real: Any) -> Any:
        return lambda node, value: real(node, int(value) if isinstance(value, Size) else value)

    if hasattr(omegaconf.AnyNode, convert):
        patches.wrap(omegaconf.AnyNode, convert, keeping)
        patches.wrap(omegaconf.IntegerNode, convert, keeping)
        patches.wrap(omegaconf.FloatNode, convert, dropping)
