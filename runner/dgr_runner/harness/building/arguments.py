"""Candidates for the arguments of a constructor or factory that the repository never calls where we can see it."""

from __future__ import annotations

import collections.abc
import enum
import inspect
import re
import sys
import typing
from typing import Any

from dgr_runner.harness.building.configs import ConfigSource
from dgr_runner.harness.building.conventions import conventional
from dgr_runner.harness.building.sites import Sites
from dgr_runner.harness.building.stock import stock_layers
from dgr_runner.harness.searching.search import LEFT_OUT
from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import Value
from dgr_runner.reading.signatures import alternatives, inherited_parameters, parameters_of, required
from dgr_runner.reading.usage import Usage, usages_in
from dgr_runner.recipes.guesses import WIDTH, guess_by_name, guesses
from dgr_runner.recipes.values import recipe_for

SEQUENCES = (list, tuple, collections.abc.Sequence, collections.abc.Iterable)
DEEPEST = 3
COUNT = 4


class ArgumentSource:
    def __init__(self, project: Project, related: list[str], framework: str) -> None:
        self._project = project
        self._framework = framework
        self._configs = ConfigSource(project, related)
        self._sites = Sites(project, related, self._first_choices)
        self.thorough = False  # until an attempt fails, first choices are enough, and reading files takes time
        self._open: list[Any] = []  # the constructors whose arguments are being made up

    def candidates(self, target: object) -> dict[str, list[Value]]:
        """For each argument, its likely values, best first. One with a default starts as left out."""
        section = self._configs.section_for(target)
        usages = usages_in(target, self._project)
        own = parameters_of(target)
        found: dict[str, list[Value]] = {}
        self._open.append(target)
        for name, parameter in {**inherited_parameters(target), **own}.items():
            needed = parameter.default is parameter.empty
            values = [section[name]] if name in section else [] if needed and name in own else [LEFT_OUT]
            if needed or (parameter.default is None and name in vocabulary.CONFIG):
                values += self.values_for(parameter, target, usages.get(name, Usage()))
            elif self.thorough and len(self._open) == 1:
                values += self._instead_of_default(parameter, target, usages.get(name, Usage()))
            found[name] = [value for index, value in enumerate(values) if value not in values[:index]]
        self._open.pop()
        return found

    def _first_choices(self, target: object) -> dict[str, Value]:
        if len(self._open) >= DEEPEST or target in self._open or not required(target):
            return {}
        return {name: values[0] for name, values in self.candidates(target).items() if values and values[0]}

    def _instead_of_default(self, parameter: inspect.Parameter, owner: object, usage: Usage) -> list[Value]:
        default = parameter.default
        if isinstance(default, bool) or parameter.name in vocabulary.FILE:
            return []
        if default is None or (isinstance(default, (int, tuple, list, str)) and not default):
            return self.values_for(parameter, owner, usage)[:4] if parameter.name not in ("device", "dtype") else []
        # A size that the author chose gives way only where it has to suit sizes that we chose.
        return guesses(guess_by_name(parameter.name)["value"]) if isinstance(default, int) and required(owner) else []

    def values_for(self, parameter: inspect.Parameter, owner: object, usage: Usage) -> list[Value]:
        name = parameter.name
        if usual := conventional(self._framework, name):
            return [*self._sites.values(owner, name)[:2], *usual] if usual[0].get("guessed") else usual
        types = alternatives(parameter.annotation, owner)
        typed = [value for kind in types for value in self._of_type(name, kind, owner, usage)]
        is_config = name in vocabulary.CONFIG and (len(name) > 1 or usage.attributes)
        if typed and not self.thorough and (is_config or types[0] is int):
            return typed
        if is_config and not usage.sequence and not {int, float, str, bool}.intersection(types):
            classes = [value for cls in self._configs.classes(owner, usage) for value in self._instances(cls)]
            if classes and not self.thorough:
                return classes
            made_up: Value = {"fields": self._sites.option_defaults(), "guessed": True}
            return [*typed, *classes, *self._configs.loaded(usage), *self._sites.values(owner, name)[:2], made_up]
        written = self._sites.values(owner, name)
        # A size from one site may not suit the sizes that we make up, while those all suit each other.
        sizes = [value for value in written if type(value.get("value")) is int]
        others = [value for value in written if value not in sizes]
        usual = typed or self._by_use(name, owner, usage)
        if (types and type(usual[0].get("value")) is int) or sizes:
            return [usual[0], *written, *usual[1:]]
        return [*others, *usual, *guesses(None)]

    def _of_type(self, name: str, kind: object, owner: object, usage: Usage) -> list[Value]:
        origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
        usual = _usual(name, usage)
        if origin is typing.Literal:
            return guesses(*parts[:4])
        if origin is bool:
            return guesses(False, True)
        if origin is int:
            return _numbers(usual if type(usual) is int else 1)
        if origin is float:
            return guesses(usual if isinstance(usual, float) else 1.0, 0.1, 2.0)
        if origin is str:
            return guesses(*usage.strings[:4], usual if isinstance(usual, str) else "")
        if origin in (type, collections.abc.Callable):
            return self._layers(name, owner, constructed=usage.called_later and not usage.called)
        if origin in SEQUENCES:
            fixed = origin is tuple and parts and parts[-1] is not Ellipsis
            kinds = alternatives(parts[0], owner) if parts else [int]
            items = self._of_type(name, kinds[0], owner, Usage()) if kinds else []
            lengths = [len(parts)] if fixed else [usage.length] * (usage.length > 2) + [2, 4, 3, 5, 1]
            return [_repeated(item, length, origin is tuple) for item in items[:2] for length in lengths]
        if origin in (dict, collections.abc.Mapping):
            return [{"fields": {}, "guessed": True}]
        if not isinstance(origin, type):
            return []
        if issubclass(origin, enum.Enum):
            return [{**recipe, "guessed": True} for member in list(origin)[:3] if (recipe := recipe_for(member))]
        if origin.__name__ in ("Tensor", "Parameter"):
            return [{"shape": shape, "guessed": True} for shape in ([WIDTH], [WIDTH, WIDTH])]
        if origin.__name__ in ("Module", "Sequential"):
            return self._layers(name, owner, constructed=not usage.called)
        return self._instances(origin) if origin.__module__ != "builtins" else []

    def _by_use(self, name: str, owner: object, usage: Usage) -> list[Value]:
        usual = _usual(name, usage)
        if usage.called or usage.called_later:
            return self._layers(name, owner, constructed=not usage.called)
        if usage.strings:
            return guesses(*usage.strings[:4])
        if name in vocabulary.FILE:
            return guesses(usual, WIDTH)
        if usage.keys:
            return [{"fields": {}, "guessed": True}]
        if {"shape", "size", "clone", "dim"}.intersection(usage.attributes):
            return [{"shape": shape, "guessed": True} for shape in ([WIDTH, WIDTH], [WIDTH])]
        if usage.sequence or name in vocabulary.PLURAL:
            return [*self._of_type(name, list[type(usual)], owner, usage)[:5], *guesses(usual)]  # type: ignore[misc]
        if name in vocabulary.LAYER_CLASS or (name in vocabulary.LAYER and usual == WIDTH) or usage.attributes:
            return [*self._layers(name, owner, constructed=name not in vocabulary.LAYER_CLASS), *guesses(usual)]
        return [*_numbers(usual), *guesses([usual] * 2, [usual] * 4)] if type(usual) is int else guesses(usual)

    def _layers(self, name: str, owner: object, constructed: bool) -> list[Value]:
        """The project's layers that are named like the argument, then stock ones."""
        word = re.sub(r"_(layer|cls|class|fn|type)$|s$", "", name).replace("_", "").lower()
        alike = [
            cls
            for cls in vars(sys.modules[owner.__module__]).values()
            if isinstance(cls, type) and word in cls.__name__.lower() and self._project.symbol(cls)
            if cls not in self._open and any(hasattr(cls, method) for method in ("forward", "call"))
        ][:2]
        own = [self._instances(cls)[0] if constructed else recipe_for(cls) for cls in alike if recipe_for(cls)]
        stock = stock_layers(self._framework, name, constructed)
        chosen: list[Value] = [{**recipe, "guessed": True} for recipe in own if recipe]
        return [*stock[:-1], *chosen, *stock[-1:]]

    def _instances(self, cls: type) -> list[Value]:
        symbol = recipe_for(cls)
        if not symbol:
            return []
        recipe: Value = {**symbol, "args": self._first_choices(cls), "guessed": True}
        return [{**recipe, "shallow": True}, recipe] if cls.__name__ in vocabulary.CONFIG_CLASS else [recipe]


def _usual(name: str, usage: Usage) -> Any:
    value = guess_by_name(name)["value"]
    return COUNT if usage.counts and value == WIDTH and name not in vocabulary.SIZE else value


def _numbers(usual: int) -> list[Value]:
    return guesses(*dict.fromkeys([usual, 2, 1, 8, WIDTH, 4 * WIDTH]))


def _repeated(item: Value, length: int, as_tuple: bool) -> Value:
    plain = "value" in item and not item.get("tuple")
    recipe: Value = {"value": [item["value"]] * length} if plain else {"items": [item] * length}
    return {**recipe, "guessed": True, "tuple": True} if as_tuple else {**recipe, "guessed": True}
