"""Makes the objects that recipes describe, and recipes for objects."""

from __future__ import annotations

import argparse
import enum
import functools
import importlib
import inspect
import math
from typing import Any

from dgr_runner.framework import Adapter
from dgr_runner.protocol import Value
from dgr_runner.provenance.sizes import Origin, Size
from dgr_runner.recipes.config_files import Section, instantiate, read_config
from dgr_runner.recipes.guesses import guess_by_name
from dgr_runner.recipes.shrinking import make_shallow, parts_of

LONGEST_LITERAL = 64


class GuessedSection(Section):
    """Configuration that the repository does not show: each field is made up when it is read."""

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, marked(name, guess_by_name(name)["value"]))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


def with_fields_read(recipe: Value, made: object) -> Value:
    """The recipe of a `GuessedSection`, with the fields that were made up for it: a user starts from them."""
    if not isinstance(made, GuessedSection):
        return recipe
    guesses = {name: guess_by_name(name)["value"] for name in made if isinstance(name, str)}
    read = [name for name, guess in guesses.items() if isinstance(made[name], type(guess)) and made[name] == guess]
    return {
        **recipe,
        "fields": {**{name: {"value": guesses[name], "guessed": True} for name in read}, **recipe["fields"]},
    }


def realise(name: str, recipe: Value, adapter: Adapter) -> Any:
    if "shape" in recipe:
        return adapter.make_tensor(
            recipe["shape"], recipe.get("dtype", "float32"), recipe.get("high", 2), recipe.get("fill", "")
        )
    if "items" in recipe:
        items = [realise(name, item, adapter) for item in recipe["items"]]
        return tuple(items) if recipe.get("tuple") else items
    if "symbol" in recipe:
        return _from_symbol(recipe, adapter)
    if "fields" in recipe:
        fields = realise_all(recipe["fields"], adapter)
        return GuessedSection(fields) if recipe.get("guessed") else Section(fields)
    if "file" in recipe:
        found = functools.reduce(lambda part, key: part[key], recipe.get("section", []), read_config(recipe["file"]))
        return instantiate(found) if isinstance(found, dict) and "_target_" in found else found
    value = marked(name, recipe["value"]) if recipe.get("guessed") else _copy(recipe["value"])
    return tuple(value) if recipe.get("tuple") else value


def realise_all(recipes: dict[str, Value], adapter: Adapter) -> dict[str, Any]:
    return {name: realise(name, recipe, adapter) for name, recipe in recipes.items()}


def _from_symbol(recipe: Value, adapter: Adapter) -> Any:
    module, _, attribute = recipe["symbol"].partition(":")
    found: Any = functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    if "args" not in recipe:
        return found
    made = found(**realise_all(recipe["args"], adapter))
    if isinstance(made, argparse.ArgumentParser):
        made = made.parse_args([])
    if recipe.get("shallow"):
        make_shallow(made)
    for name, value in realise_all(recipe.get("fields", {}), adapter).items():
        for part in parts_of(made):
            if is_unset(vars(part).get(name, part)) or (part is made and not hasattr(part, name)):
                vars(part)[name] = value
    return made


def is_unset(field: object) -> bool:
    return field is None or (isinstance(field, int) and field == -1)


def recipe_for(value: object) -> Value | None:
    """Nothing for an object that a recipe cannot describe."""
    if isinstance(value, enum.Enum):
        return {"symbol": f"{type(value).__module__}:{type(value).__qualname__}.{value.name}"}
    if value is None or isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value)):
        return {"value": value}
    if inspect.isclass(value) or inspect.isfunction(value):
        reachable = "<" not in value.__qualname__ and value.__module__ != "__main__"
        return {"symbol": f"{value.__module__}:{value.__qualname__}"} if reachable else None
    if not isinstance(value, (list, tuple, dict)) or len(value) > LONGEST_LITERAL:
        return None
    parts = list(filter(None, map(recipe_for, value.values() if isinstance(value, dict) else value)))
    if len(parts) < len(value):
        return None
    if isinstance(value, dict):
        return {"fields": dict(zip(value, parts))} if all(isinstance(key, str) for key in value) else None
    plain = all(list(part) == ["value"] for part in parts)
    recipe: Value = {"value": [part["value"] for part in parts]} if plain else {"items": parts}
    return {**recipe, "tuple": True} if isinstance(value, tuple) else recipe


def is_guessed(recipe: Value) -> bool:
    parts = [*recipe.get("items", []), *recipe.get("fields", {}).values(), *recipe.get("args", {}).values()]
    return recipe.get("guessed", False) or any(map(is_guessed, parts))


def marked(name: str, value: object) -> Any:
    """A size that we made up must never count as evidence against the project."""
    if isinstance(value, list):
        return [marked(f"{name}[{index}]", item) for index, item in enumerate(value)]
    return Size(Origin("guess", value, label=name)) if type(value) is int else value


def _copy(value: object) -> Any:
    """Constructors change the lists that they are given, and a recipe must stay as it is."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value
