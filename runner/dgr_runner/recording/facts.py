"""Reads what an error says into facts, so that nothing else depends on its wording."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Callable, NamedTuple

Fact = dict[str, Any]


class Row(NamedTuple):
    """`pattern` is searched for in `Type: message`. `details` gives the fact's other fields."""

    kind: str
    pattern: str
    details: Callable[[re.Match[str]], Fact] = lambda _: {}


def precisions(found: re.Match[str]) -> Fact:
    spellings = {"float64": "double|float64", "float16": r"half|\bfloat16", "bfloat16": "bfloat16"}
    return {"named": [name for name, words in spellings.items() if re.search(words, found.string, re.IGNORECASE)]}


def named(found: re.Match[str]) -> Fact:
    return {"name": found[1]}


# Python's own errors, and the words that every framework uses.
COMMON = (
    Row("undefined-name", r"^NameError:"),
    Row("missing-value", r": .*(None|Absent|required|missing)"),
    Row("missing-argument", r"missing .*arguments?: '(\w+)'", named),
    Row("repeated-argument", r"multiple values for argument '(\w+)'", named),
    Row("got-tuple", r"tuple|unpack|return_types"),
    Row("got-float", r"^TypeError: .*float"),
    Row("about-shapes", r"(?i): .*(size|shape|dimension|channels|broadcast|permute|dim\b|\b\dD\b)"),
    Row("about-groups", r"groups"),
    Row("other-layout", r"\bStrided\b|\b[Ss]parse( coordinate| tensor|Tensor)|[Nn]ested ?[Tt]ensor|[Rr]agged"),
)


def facts_in(error: BaseException, table: Iterable[Row]) -> list[Fact]:
    """One fact of each kind, from the first row that matches."""
    text = f"{type(error).__name__}: {' '.join(str(error).split())[:2000]}"
    facts: dict[str, Fact] = {}
    for kind, pattern, details in (*table, *COMMON):
        if kind not in facts and (found := re.search(pattern, text)):
            facts[kind] = {"kind": kind, **details(found)}
    return list(facts.values())
