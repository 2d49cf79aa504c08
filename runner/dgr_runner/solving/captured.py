"""Calls that a traced run made, written out small as the first uses of their definitions."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dgr_runner.protocol import Captured, Value
from dgr_runner.recipes.shrinking import shrink
from dgr_runner.solving.recipes import Recipes
from dgr_runner.solving.use import SIZES, Code, Library
from dgr_runner.solving.writing import Writer

LONGEST = 16
MOST_SAMPLES = 4
Seen = dict[str, Code]  # the arguments of a call, with its object as `self`


def _parts(recipe: Value) -> list[Value]:
    return [*recipe.get("items", []), *recipe.get("fields", {}).values(), *recipe.get("args", {}).values()]


def _within(recipe: Value) -> Iterator[Value]:
    yield recipe
    for part in _parts(recipe):
        yield from _within(part)


def _shrink(recipe: Value) -> dict[int, int]:
    """In place. Says what became of each size."""
    sizes: dict[int, int] = {}
    for each in _within(recipe):
        named = each.get("args") or each.get("fields") or {}
        before: dict[str, Any] = {name: part["value"] for name, part in named.items() if "value" in part}
        after = dict(before)
        shrink(after, owns_inputs=True)
        for name in [name for name in after if after[name] != before[name]]:
            named[name]["value"] = int(after[name]) if isinstance(after[name], int) else after[name]
            sizes.update({before[name]: int(after[name])} if isinstance(after[name], int) else {})
    return sizes


def _resize_arrays(arguments: Value, widths: dict[int, int]) -> None:
    """In place: a few samples, a short sequence, and the widths that its model now has."""
    arrays = [each for name, part in arguments["fields"].items() if name != "self" for each in _within(part)]
    shapes = [each["shape"] for each in arrays if each.get("shape")]
    first = shapes[0] if shapes else []
    is_sequence = len(first) == 3 or (len(first) == 2 and "high" in next(a for a in arrays if a.get("shape")))
    sizes = {old: new for old, new in widths.items() if old > LONGEST}
    if is_sequence and first[1] > LONGEST and first[1] not in first[2:]:
        sizes[first[1]] = SIZES["length"]
    batch = first[0] if len(first) > 1 and first[0] > MOST_SAMPLES else None
    for shape in shapes:
        shape[:] = [SIZES["batch"] if (at, n) == (0, batch) else sizes.get(n, n) for at, n in enumerate(shape)]


def _marked(code: Code, is_seen: bool) -> Code:
    arguments = {name: _marked(each, is_seen) for name, each in code.arguments.items()}
    return replace(code, arguments=arguments, is_seen=is_seen, has_worked=True)


class CapturedCalls:
    def __init__(self, calls: list[Captured], writer: Writer, library: Library) -> None:
        self._calls = calls
        self._writer = writer
        self._library = library
        self._written: dict[int, list[Seen]] = {}

    def of(self, path: str, name: str) -> list[Seen]:
        """The arguments of that definition's call: small, and then as they were."""
        return [each for call in self._calls if (call["path"], call["name"]) == (path, name) for each in self._of(call)]

    def on(self, cls: type) -> list[Seen]:
        """Those of the calls on an instance of the class, its main call first."""
        names = {each.__name__ for each in _family(cls)}
        calls = [c for c in self._calls if c["arguments"].get("self", {}).get("symbol", "").partition(":")[2] in names]
        calls.sort(key=lambda call: not call["name"].endswith(("forward", "call", "__call__")))
        return [each for call in calls[:2] for each in self._of(call) if "self" in each]

    def outermost(self) -> list[Seen]:
        """Those of the first model's main call."""
        return next((self._of(call) for call in self._calls if "self" in call["arguments"]), [])

    def _of(self, call: Captured) -> list[Seen]:
        if id(call) not in self._written:
            whole: Value = {"fields": call["arguments"]}
            small = copy.deepcopy(whole)
            _resize_arrays(small, _shrink(small))
            forms = [small, whole] if small != whole else [whole]
            self._written[id(call)] = [self._codes(form["fields"], call["isStated"]) for form in forms]
        return self._written[id(call)]

    def _codes(self, arguments: dict[str, Value], is_stated: bool) -> dict[str, Code]:
        codes: dict[str, Code] = {}
        for name, recipe in arguments.items():
            with contextlib.suppress(Exception):  # a class that cannot be imported by its name
                code = Recipes(self._writer, self._library, None, is_plain=False).code(recipe)
                is_whole = not any(each.get("guessed") for each in _within(recipe))
                codes[name] = _marked(code, is_stated and is_whole) if name == "self" else code
        return codes


def _family(cls: type) -> Iterator[type]:
    yield cls
    below: list[type] = type.__subclasses__(cls)
    for each in below:
        yield from _family(each)
