"""Integers that remember how they were made."""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Callable, Literal

from dgr_runner.protocol import Relation, Site
from dgr_runner.provenance.checks import Stack, stack_here

# A path, then the first line and column and the last, as Python's `ast` counts them.
Place = tuple[str, int, int, int, int]
OriginKind = Literal[
    "literal",
    "passed",
    "count",
    "config",
    "input",
    "guess",
    "constant",
    "unknown",
    "measured",
    "derived",
    "+",
    "-",
    "*",
    "//",
]


@dataclass(eq=False)
class Origin:
    """One step in the making of a size.

    Kinds: "literal" and "passed" (source text), "count" (a written list's length), "config" (a data file),
    "input" (an axis of a model's input),
    "guess" (an argument that we made up), "constant" (a library's own number), "unknown", "measured" (read off
    a tensor), "derived" (some function of its parents), and the operators + - * and //.
    """

    kind: OriginKind
    value: int
    parents: tuple[Origin, ...] = ()
    label: str = ""
    site: Site | None = None
    place: Place | None = None
    scope: list[tuple[str, int]] = field(default_factory=list)

    def __deepcopy__(self, memo: object) -> Origin:
        return self

    def copied_from(self) -> Origin:
        """The first origin that did more than hand the number on."""
        origin = self
        while origin.kind in ("passed", "measured") and origin.parents:
            origin = origin.parents[0]
        return origin

    def ancestry(self, most: int = 400) -> Iterator[Origin]:
        """This origin and those that it was made from, nearest first."""
        seen, queue = {self}, deque([self])
        while queue:
            origin = queue.popleft()
            yield origin
            for parent in origin.parents:
                if parent not in seen and len(seen) < most:
                    seen.add(parent)
                    queue.append(parent)


@dataclass
class Disagreement:
    expected: Origin
    actual: Origin
    relation: Relation = "equal"


# The latest comparisons of unequal sizes: how a check written in Python tells us what it objected to.
recent_checks: deque[tuple[Disagreement, Stack]] = deque(maxlen=12)


class Size(int):
    origin: Origin

    def __new__(cls, origin: Origin | int) -> Size:
        origin = origin if isinstance(origin, Origin) else origin_of(origin)
        size = super().__new__(cls, origin.value)
        size.origin = origin
        return size

    def __deepcopy__(self, memo: object) -> Size:
        return self

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)

    def __mod__(self, other: Any) -> Any:
        remainder = int(self) % (int(other) if isinstance(other, Size) else other)
        if isinstance(other, int) and remainder:
            recent_checks.append((Disagreement(origin_of(other), self.origin, "divides"), stack_here()))
        return remainder


Size.__name__ = "int"  # Python's errors quote it, and should read as they would without us


def origin_of(number: int) -> Origin:
    return number.origin if isinstance(number, Size) else Origin("constant", int(number))


def combined(kind: OriginKind, value: int, parts: Iterable[Origin]) -> Origin:
    """A sum or product; of one part, that part."""
    parents = tuple(parts)
    return parents[0] if len(parents) == 1 else Origin(kind, value, parents)


def _arithmetic(kind: OriginKind, operation: Callable[[int, int], Any], reflected: bool) -> Callable[[Size, Any], Any]:
    def method(self: Size, other: Any) -> Any:
        if not isinstance(other, int):
            # Sequences repeat themselves only for a plain integer.
            repeats = kind == "*" and isinstance(other, (list, tuple, str))
            return other * int(self) if repeats else NotImplemented
        left, right = (other, self) if reflected else (self, other)
        value = operation(int(left), int(right))
        return Size(Origin(kind, value, (origin_of(left), origin_of(right)))) if isinstance(value, int) else value

    return method


def _comparison(name: str, relation: Relation) -> Callable[[Size, Any], Any]:
    compare = getattr(int, name)

    def method(self: Size, other: object) -> Any:
        if isinstance(other, Size) and int(self) != int(other):
            measured = any(origin.kind == "measured" for origin in self.origin.ancestry(4))
            expected, actual = (other, self) if measured else (self, other)
            recent_checks.append((Disagreement(expected.origin, actual.origin, relation), stack_here()))
        return compare(self, other)

    return method


_OPERATORS: dict[str, OriginKind] = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "pow": "derived"}
for _name, _kind in _OPERATORS.items():
    setattr(Size, f"__{_name}__", _arithmetic(_kind, getattr(operator, _name), False))
    setattr(Size, f"__r{_name}__", _arithmetic(_kind, getattr(operator, _name), True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Size, f"__{_name}__", _comparison(f"__{_name}__", "equal" if _name in ("eq", "ne") else "bounds"))
