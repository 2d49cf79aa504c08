"""Describes the calls that a run made in the changed files, so that the search can write them out as witnesses."""

from __future__ import annotations

import contextlib
import dataclasses
import weakref
from argparse import Namespace
from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from dgr_runner.framework import Adapter
from dgr_runner.loading.absent import Absent
from dgr_runner.opaque import Args, Kwargs
from dgr_runner.protocol import Captured, Value
from dgr_runner.reading.signatures import parameters_of
from dgr_runner.recipes.values import recipe_for
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Entries, Recorder

MOST_CALLS = 40
DEEPEST = 5
MOST_ITEMS = 12
MOST_FIELDS = 150
MOST_TOKENS = 50


class Capturing:
    def __init__(self, recorder: Recorder, adapter: Adapter) -> None:
        self._project = recorder.project
        self._adapter = adapter
        self._built: dict[int, tuple[weakref.ref[Any], Args, Kwargs]] = {}

    def note_construction(self, args: Args, kwargs: Kwargs) -> None:
        """`args` starts with the instance. What its constructor passes to those above it is left out."""
        if args and args[0] is not None and not self._construction_of(args[0]):
            self._built[id(args[0])] = weakref.ref(args[0]), args[1:], kwargs

    def calls(self, outcomes: Iterable[Outcome], is_stated: bool) -> list[Captured]:
        """The first of each function, and of each model, in those of the outcomes that passed."""
        entries: Entries = {}
        for outcome in (each for each in outcomes if each.passed):
            entries = {**self._main_call(outcome), **outcome.entries, **entries}
        found: list[Captured] = []
        for (path, name), arguments in list(entries.items())[:MOST_CALLS]:
            with contextlib.suppress(Exception):  # the project's objects may raise at any question
                recipes = self._recipes(arguments, 0)
                found.append({"path": path, "name": name, "arguments": recipes, "isStated": is_stated})
        return found

    def _main_call(self, outcome: Outcome) -> Entries:
        symbol = self._project.symbol(type(outcome.model))
        entry = self._adapter.entry_point(outcome.model) if symbol else None
        if not (symbol and entry and outcome.inputs):
            return {}
        args, kwargs = outcome.inputs
        name = f"{symbol['name']}.{getattr(entry, '__name__', '')}"
        return {(symbol["path"], name): {"self": outcome.model, **dict(zip(parameters_of(entry), args)), **kwargs}}

    def _construction_of(self, value: object) -> tuple[Args, Kwargs] | None:
        known = self._built.get(id(value))
        return known[1:] if known and known[0]() is value else None

    def _recipes(self, values: Mapping[Any, Any], depth: int) -> dict[str, Value]:
        """Those that can be described."""
        named = [(name, value) for name, value in values.items() if isinstance(name, str)][:MOST_FIELDS]
        return {name: recipe for name, value in named if (recipe := self._recipe(value, depth + 1))}

    def _recipe(self, value: Any, depth: int) -> Value | None:
        if depth > DEEPEST or isinstance(value, Absent):
            return None
        if isinstance(value, type) and (symbol := self._symbol_of(value)):
            return symbol
        if any(tensor is value for tensor in self._adapter.tensors_in(value)[:1]):
            return self._array(value)
        if isinstance(value, Mapping):
            return {"fields": self._recipes(value, depth)}
        if plain := recipe_for(value):
            return plain
        if type(value) in (list, tuple):
            items = [self._recipe(item, depth + 1) for item in value[:MOST_ITEMS]]
            is_whole = len(value) <= MOST_ITEMS and all(items)
            return {"items": list(filter(None, items)), "tuple": isinstance(value, tuple)} if is_whole else None
        if isinstance(value, (Namespace, SimpleNamespace)):
            return {"fields": self._recipes(vars(value), depth)}
        return self._object(value, depth)

    def _array(self, tensor: Any) -> Value:
        info = self._adapter.describe(tensor)
        recipe: Value = {"shape": info["shape"], "dtype": info["dtype"]}
        if info["dtype"] == "bool" and info["shape"]:
            recipe["fill"] = "padded"
        elif "int" in info["dtype"]:
            recipe["high"] = int(min(max([1, *self._adapter.digest([tensor])]) + 1, MOST_TOKENS))
        return recipe

    def _symbol_of(self, cls: type) -> Value | None:
        """A script's class is named as it would be once the script is imported."""
        symbol = self._project.symbol(cls)
        if not symbol or cls.__module__ != "__main__" or "<" in cls.__qualname__:
            return recipe_for(cls)
        return {"symbol": f"{self._project.module_name(symbol['path'])[1]}:{cls.__qualname__}"}

    def _object(self, value: Any, depth: int) -> Value | None:
        """A model by the arguments that it was built with, and a configuration by its fields."""
        symbol, parameters = self._symbol_of(type(value)), parameters_of(type(value))
        construction = self._construction_of(value)
        if construction and len(construction[0]) <= len(parameters):
            given = {**dict(zip(parameters, construction[0])), **construction[1]}
        elif dataclasses.is_dataclass(value) or type(value).__name__.endswith(("Config", "Args")):
            given = {name: getattr(value, name) for name in parameters if hasattr(value, name)}
            if not parameters:
                return {"fields": self._recipes({name: getattr(value, name) for name in _public(value)}, depth)}
        else:
            return None
        if not symbol:
            return None
        recipes = self._recipes(given, depth)
        return {**symbol, "args": recipes, "guessed": len(recipes) < len(given)}


def _public(value: object) -> list[str]:
    return [name for name in dir(value) if not name.startswith("_") and not callable(getattr(value, name))]
