"""Reads YAML, JSON and TOML configuration, with Hydra's `defaults`, `${references}` and `_target_`."""

from __future__ import annotations

import functools
import importlib
import json
import os
import pkgutil
import re
from typing import Any

REFERENCE = re.compile(r"\$\{(\.*)([\w.]+)\}")
EXPONENT = re.compile(r"-?\d+(\.\d*)?e-?\d+")  # a string to PyYAML, a number to OmegaConf
DEEPEST = 8


class Section(dict[str, Any]):
    """Configuration that answers both `config["key"]` and `config.key`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"'{type(self).__name__}' has no field '{name}'")
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value


def read_config(path: str) -> Any:
    config = _composed(path, DEEPEST)
    return sections(_resolved(config, [config], DEEPEST))


def sections(value: object) -> Any:
    if isinstance(value, list):
        return [sections(item) for item in value]
    return Section({key: sections(item) for key, item in value.items()}) if isinstance(value, dict) else value


def merged(base: object, other: object) -> Any:
    if not (isinstance(base, dict) and isinstance(other, dict)):
        return other
    return Section({**base, **{key: merged(base.get(key), value) for key, value in other.items()}})


def instantiate(config: object, *args: object, **overrides: object) -> Any:
    """Builds the objects that `_target_` keys name."""
    if isinstance(config, list):
        return [instantiate(item) for item in config]
    if not isinstance(config, dict):
        return config
    settings = {**config, **overrides}
    nested = instantiate if settings.get("_recursive_", True) else lambda value: value
    fields = {key: nested(value) for key, value in settings.items() if not re.fullmatch(r"_\w+_", str(key))}
    if "_target_" not in settings:
        return Section(fields)
    target = functools.partial(pkgutil.resolve_name(settings["_target_"]), *nested(settings.get("_args_", [])), *args)
    return functools.partial(target, **fields) if settings.get("_partial_") else target(**fields)


def _parsed(path: str) -> Any:
    with open(path, encoding="utf-8-sig") as file:
        if path.endswith(".json"):
            return json.load(file)
        if path.endswith(".toml"):
            return importlib.import_module("tomllib").loads(file.read())
        return importlib.import_module("yaml").safe_load(file)


def _composed(path: str, depth: int) -> Any:
    own = _parsed(path)
    if not depth or not isinstance(own, dict) or not isinstance(own.get("defaults"), list):
        return own
    entries = own.pop("defaults")
    config: Any = {}
    for entry in entries if "_self_" in entries else [*entries, "_self_"]:
        if entry == "_self_":
            config = merged(config, own)
            continue
        group, option = next(iter(entry.items())) if isinstance(entry, dict) else os.path.split(entry)
        folder, _, package = group.split(" ")[-1].lstrip("/").partition("@")
        file = os.path.join(os.path.dirname(path), folder, re.sub(r"\.ya?ml$", "", str(option)) + ".yaml")
        if os.path.isfile(file):
            part = _composed(file, depth - 1) or {}
            with open(file, encoding="utf-8-sig") as text:
                is_global = "@package _global_" in text.readline()
            for key in [] if is_global else reversed(re.findall(r"[^./]+", package or folder)):
                part = {key: part}
            config = merged(config, part)
    return config


def _resolved(value: object, holders: list[Any], depth: int) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item, [*holders, value], depth) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, holders, depth) for item in value]
    if not isinstance(value, str) or not depth:
        return value

    def look_up(match: re.Match[str]) -> Any:
        path = holders[: max(1, len(holders) + 1 - len(match[1]))] if match[1] else holders[:1]
        for key in match[2].split("."):
            if not isinstance(path[-1], dict) or key not in path[-1]:
                return match[0]
            path = [*path, path[-1][key]]
        return _resolved(path[-1], path[:-1], depth - 1)

    if whole := REFERENCE.fullmatch(value):
        return look_up(whole)
    return float(value) if EXPONENT.fullmatch(value) else REFERENCE.sub(lambda match: str(look_up(match)), value)
