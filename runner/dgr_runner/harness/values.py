"""Makes the objects that recipes describe."""

from __future__ import annotations

import functools
import importlib
import json
from typing import Any

from dgr_runner.adapters.base import Adapter
from dgr_runner.harness.guesses import guess_by_name
from dgr_runner.protocol import Value
from dgr_runner.provenance.sizes import Origin, Size


class Section(dict[str, Any]):
    """Configuration that answers both `config["key"]` and `config.key`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class GuessedSection(Section):
    """Configuration that the repository does not show: each field is made up when it is read."""

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, _marked(name, guess_by_name(name)["value"]))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


def realise(name: str, recipe: Value, adapter: Adapter) -> Any:
    if "shape" in recipe:
        return adapter.make_tensor(recipe)
    if "items" in recipe:
        return [realise(name, item, adapter) for item in recipe["items"]]
    if "fields" in recipe:
        section = GuessedSection if recipe.get("guessed") else Section
        return section(realise_all(recipe["fields"], adapter))
    if "symbol" in recipe:
        module, _, attribute = recipe["symbol"].partition(":")
        found: Any = functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
        return found(**realise_all(recipe["args"], adapter)) if "args" in recipe else found
    if "file" in recipe:
        return functools.reduce(
            lambda section, key: section[key], recipe.get("section", []), read_config(recipe["file"])
        )
    return _marked(name, recipe["value"]) if recipe.get("guessed") else recipe["value"]


def realise_all(recipes: dict[str, Value], adapter: Adapter) -> dict[str, Any]:
    return {name: realise(name, recipe, adapter) for name, recipe in recipes.items()}


def is_guessed(recipe: Value) -> bool:
    parts = [*recipe.get("items", []), *recipe.get("fields", {}).values(), *recipe.get("args", {}).values()]
    return recipe.get("guessed", False) or any(map(is_guessed, parts))


def read_config(path: str) -> Any:
    with open(path, encoding="utf-8-sig") as file:
        text = file.read()
    if path.endswith(".json"):
        return _sections(json.loads(text))
    if path.endswith(".toml"):
        return _sections(importlib.import_module("tomllib").loads(text))
    return _sections(importlib.import_module("yaml").safe_load(text))


def _sections(value: Any) -> Any:
    return Section({key: _sections(item) for key, item in value.items()}) if isinstance(value, dict) else value


def _marked(name: str, value: Any) -> Any:
    """A size that we made up must never count as evidence against the project."""
    if isinstance(value, list):
        return [_marked(name, item) for item in value]
    return Size(Origin("guess", value, label=name)) if type(value) is int else value
