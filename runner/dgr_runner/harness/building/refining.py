"""What a failure says about the arguments to try next."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Sign
from dgr_runner.harness.searching.search import Choice
from dgr_runner.provenance.sizes import Size
from dgr_runner.recipes.guesses import guess_by_name, guesses
from dgr_runner.recipes.shrinking import parts_of
from dgr_runner.recipes.values import GuessedSection, is_unset
from dgr_runner.recording.outcome import Outcome


def refine_arguments(choice: Choice, outcome: Outcome, suspects: list[str], made: dict[str, Any]) -> Iterator[Choice]:
    """`made` holds the objects that `choice` describes."""
    sizes = outcome.disagreement
    for ours, theirs in ((sizes.actual, sizes.expected), (sizes.expected, sizes.actual)) if sizes else ():
        for origin in ours.ancestry():
            item = re.fullmatch(r"(\w+)\[(\d+)\]", origin.label) if origin.kind == "guess" else None
            if item and origin is ours.copied_from() and isinstance(old := choice.get(item[1], {}).get("value"), list):
                new = [theirs.value if index == int(item[2]) else size for index, size in enumerate(old)]
                yield {**choice, item[1]: {**choice[item[1]], "value": new}}
            recipe = choice.get(origin.label, {}) if origin.kind == "guess" else {}
            if recipe.get("value") != origin.value or not ours.value:
                continue
            if origin.value * theirs.value % ours.value == 0:
                yield {**choice, origin.label: {**recipe, "value": origin.value * theirs.value // ours.value}}
            if sizes and sizes.relation == "divides":
                yield {**choice, origin.label: {**recipe, "value": math.lcm(origin.value, theirs.value)}}
    yield from _with_quoted_sizes(choice, outcome, suspects, made)
    yield from _of_another_kind(choice, outcome, suspects)
    # What `**kwargs` must carry shows only where they arrive.
    if isinstance(outcome.error, TypeError) and (lacked := COMMON.shows(outcome.error, Sign.MISSING_ARGUMENTS)):
        yield {**{name: guess_by_name(name) for name in re.findall(r"'(\w+)'", lacked[0])}, **choice}
    # A configuration's defaults may leave unset what only some of its models need.
    for name, recipe in choice.items():
        if "symbol" in recipe and "args" in recipe and name in made:
            unset = {key for part in parts_of(made[name]) for key, value in vars(part).items() if is_unset(value)}
            if lacked := COMMON.shows(outcome.error, Sign.MISSING_FIELD):
                unset.add(lacked[1])
            for word in [word for word in suspects if word in unset][:4]:
                for guess in (guess_by_name(word), *guesses({}, [])):
                    yield {**choice, name: {**recipe, "fields": {**recipe.get("fields", {}), word: guess}}}


def _of_another_kind(choice: Choice, outcome: Outcome, suspects: list[str]) -> Iterator[Choice]:
    """A made-up number that is read like a configuration, or a made-up pair that is counted with."""
    for name in [word for word in suspects if choice.get(word, {}).get("guessed")][:3]:
        value = choice[name].get("value")
        if isinstance(value, int) and COMMON.shows(outcome.error, Sign.NUMBER_FOR_OBJECT):
            yield {**choice, name: {"fields": {}, "guessed": True}}
        elif isinstance(value, list) and COMMON.shows(outcome.error, Sign.NOT_AN_INTEGER):
            yield {**choice, name: guesses(2)[0]}


def _with_quoted_sizes(choice: Choice, outcome: Outcome, suspects: list[str], made: dict[str, Any]) -> Iterator[Choice]:
    """A made-up size that the failure quotes may have to be one of the other numbers there."""
    quoted = list(dict.fromkeys(int(number) for number in re.findall(r"\b[1-9]\d{0,3}\b", str(outcome.error))))
    for name, recipe in choice.items():
        if name in suspects and recipe.get("guessed") and recipe.get("value") in quoted:
            yield from ({**choice, name: guess} for guess in guesses(*quoted[:4]))
        fields = made.get(name)
        for word in suspects if isinstance(fields, GuessedSection) else ():
            if isinstance(fields, dict) and isinstance(fields.get(word), Size):
                for guess in guesses(*(quoted[:4] if fields[word] in quoted else []), 2, [fields[word]] * 2):
                    yield {**choice, name: {**recipe, "fields": {**recipe.get("fields", {}), word: guess}}}
