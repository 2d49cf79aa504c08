"""Candidates for the arguments of a constructor or factory that the repository never calls where we can see it."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

from dgr_runner.harness.command_line import CONFIG_SUFFIXES
from dgr_runner.harness.guesses import WIDTH, guess_by_name
from dgr_runner.harness.values import read_config
from dgr_runner.loading.project import Project
from dgr_runner.protocol import Value

IS_CONFIG = re.compile(r"^(\w+_)?(config|cfg|conf|args|opts?|options|hparams|hp|params|settings)$")
IS_PLURAL = re.compile(r"(sizes|dims|widths|depths|list|hiddens|ratios|strides|kernels|shape)$")
GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def parameters_of(target: Any) -> dict[str, inspect.Parameter]:
    """Its named parameters; nothing where Python cannot tell."""
    try:
        found = inspect.signature(target).parameters
    except (TypeError, ValueError):
        return {}
    return {name: parameter for name, parameter in found.items() if parameter.kind not in GATHERING}


def required(target: Any) -> list[inspect.Parameter]:
    return [parameter for parameter in parameters_of(target).values() if parameter.default is parameter.empty]


def annotation_text(parameter: inspect.Parameter) -> str:
    annotation = parameter.annotation
    if annotation is parameter.empty:
        return ""
    return annotation.__name__ if type(annotation) is type else str(annotation)


class ArgumentSource:
    def __init__(self, project: Project, related: list[str]) -> None:
        self._project = project
        self._files = [path for path in related if path.endswith(CONFIG_SUFFIXES)]

    def candidates(self, target: Any, depth: int = 0) -> dict[str, list[Value]]:
        """For each argument that must be given, its likely values, best first."""
        section = self._section_for(target)
        names = {parameter.name for parameter in required(target)} | set(section)
        return {
            name: [*([section[name]] if name in section else []), *self._for(parameter, target, depth)]
            for name, parameter in parameters_of(target).items()
            if name in names
        }

    def _sections(self) -> Iterator[tuple[str, list[str], dict[str, Any]]]:
        for path in self._files[:8]:
            with contextlib.suppress(Exception):
                pending = [([], read_config(path))]  # type: list[tuple[list[str], Any]]
                for keys, section in pending:
                    if isinstance(section, dict):
                        yield path, keys, section
                        pending += [([*keys, key], value) for key, value in section.items() if len(keys) < 2]

    def _section_for(self, target: Any) -> dict[str, Value]:
        """The part of a configuration file whose keys are this constructor's parameters."""
        accepted = parameters_of(target)
        needed = {parameter.name for parameter in required(target)}
        for path, keys, section in self._sections() if needed else ():
            shared = [key for key in section if key in accepted]
            if needed <= set(shared) and len(shared) >= max(2, len(section) - 2):
                return {key: {"file": path, "section": [*keys, key]} for key in shared}
        return {}

    def _for(self, parameter: inspect.Parameter, owner: Any, depth: int) -> list[Value]:
        name, annotation = parameter.name, annotation_text(parameter).lower()
        if cls := self._class_for(parameter, owner):
            arguments = {key: values[0] for key, values in self.candidates(cls, depth + 1).items()} if depth < 3 else {}
            return [{"symbol": f"{cls.__module__}:{cls.__qualname__}", "args": arguments}]
        if IS_CONFIG.match(name):
            sections = [(path, keys) for path, keys, _ in self._sections() if not keys or "model" in keys[-1]]
            return [*({"file": path, "section": keys} for path, keys in sections[:4]), {"fields": {}, "guessed": True}]
        if annotation == "bool":
            return _guesses(False, True)
        usual = guess_by_name(name)["value"]
        if annotation == "float" and not isinstance(usual, float):
            return _guesses(1.0, 0.1)
        if not isinstance(usual, int) or isinstance(usual, bool):
            return _guesses(usual)
        lists = [[usual] * length for length in (2, 4, 3)]
        if re.match(r"(typing\.)?(list|tuple|sequence)", annotation) or IS_PLURAL.search(name):
            return _guesses(*lists, usual)
        return _guesses(usual, *([] if annotation == "int" else lists[1:2]), *({WIDTH, 1, 2} - {usual}))

    def _class_for(self, parameter: inspect.Parameter, owner: Any) -> type | None:
        """The class of the project that the argument is an instance of, by annotation or else by name."""
        scope = vars(sys.modules[owner.__module__])
        annotation = parameter.annotation
        annotated = scope.get(annotation) if isinstance(annotation, str) else annotation
        if isinstance(annotated, type) and (self._project.symbol(annotated) or dataclasses.is_dataclass(annotated)):
            return annotated
        if not IS_CONFIG.match(parameter.name):
            return None
        if isinstance(declared := getattr(owner, "config_class", None), type):
            return declared
        configs = {
            name: cls
            for name, cls in scope.items()
            if isinstance(cls, type) and re.search(r"(Config|Args|Cfg|Settings)$", name) and self._project.symbol(cls)
        }
        nearest = difflib.get_close_matches(f"{owner.__name__}Config", configs, n=1, cutoff=0)
        return configs[nearest[0]] if nearest else None


def _guesses(*values: Any) -> list[Value]:
    return [{"value": value, "guessed": True} for value in values]
