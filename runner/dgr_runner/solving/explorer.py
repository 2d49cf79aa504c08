"""Varies the choices of a use that passes, by their kind, towards the changed lines that it did not get to."""

from __future__ import annotations

import ast
import inspect
import itertools
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dgr_runner.exploring.guards import Guards
from dgr_runner.exploring.kinds import A_COUNT, Other, other_values
from dgr_runner.reading.syntax import called_name
from dgr_runner.solving.attempts import Attempt
from dgr_runner.solving.drafts import Drafts
from dgr_runner.solving.mending import EQUAL_SIZES, Mending
from dgr_runner.solving.units import Unit
from dgr_runner.solving.use import SIZES, Code, Slot, Use, Variation, literal
from dgr_runner.solving.writing import value_of

MOST_SLOTS = 10
MOST_PAIRS = 12
MOST_PARTS = 3
MOST_RESULTS = 8
SEEDS = 64
SEEDERS = {"random": "random.seed(seed)", "numpy": "np.random.seed(seed)", "torch": "torch.manual_seed(seed)"}
# What they make holds whatever was in memory, until weights are loaded.
UNINITIALISED = {"empty", "empty_like", "new_empty", "Tensor", "FloatTensor"}
ABOUT_SIZES = {"shape", "size", "len", "dim", "ndim", "numel"}


def _code_of(other: Other, was_absent: bool) -> Code:
    is_offered = other.aim == "offered"
    return replace(
        literal(other.value), is_offered=is_offered, is_kept=is_offered or (was_absent and other.value == A_COUNT)
    )


class Explorer:
    def __init__(self, mending: Mending, drafts: Drafts) -> None:
        self._mending = mending
        self._drafts = drafts

    def variations(self, attempt: Attempt, guards: Guards) -> Iterator[Variation]:
        use, words = attempt.use, guards.words
        for seed in range(1, SEEDS) if guards.has_draw else ():
            yield Variation(_seeded(use, seed), is_offered=True)
        yield from _fed_back(attempt, guards)
        slots = sorted(
            (s for s in use.slots() if s.name in words and s.name != "self"), key=lambda s: words.index(s.name)
        )
        values = [(slot, self._values(slot, guards)) for slot in slots[:MOST_SLOTS]]
        for rank in range(max((len(each) for _, each in values), default=0)):
            for slot, each in values:
                yield from (
                    Variation(use.with_value(slot, value), value.is_offered, value.is_offered)
                    for value in each[rank : rank + 1]
                )
            if rank == 0:
                yield from self._in_other_states(attempt, guards)
        if not values:
            yield from self._in_other_states(attempt, guards)
        firsts = [(slot, each[0]) for slot, each in values if each]
        for (a, first), (b, second) in itertools.islice(itertools.combinations(firsts, 2), MOST_PAIRS):
            if a.path != b.path[: len(a.path)] and b.path != a.path[: len(b.path)]:
                yield Variation(use.with_value(a, first).with_value(b, second))
        if ABOUT_SIZES.intersection(words):
            for sizes in ({"batch": 1}, {"length": 257, "side": 65}, {"length": 1}, {"batch": 129}):
                yield Variation(use.with_sizes(**sizes))

    def _in_other_states(self, attempt: Attempt, guards: Guards) -> Iterator[Variation]:
        use, receiver = attempt.use, attempt.variables.get("it")
        last = len(use.steps) - 1
        yield from (
            Variation(use.with_steps(last + 1, step))
            for step in self._drafts.of_result(attempt.variables.get("result"))
        )
        if receiver is None or not last:
            return
        if "training" in guards.words and hasattr(receiver, "eval"):
            yield Variation(use.with_steps(last, Code("it.eval()")), is_offered=True, is_decisive=True)
        for step in self._drafts.preparations(type(receiver), set(guards.words))[:4]:
            is_same = step.text == use.steps[last].text
            yield Variation(use.with_steps(last, use.steps[last] if is_same else step))
        if guards.words:
            yield Variation(use.with_steps(last, *[use.steps[last]] * 2))

    def _values(self, slot: Slot, guards: Guards) -> list[Code]:
        if slot.value and slot.value.is_offered:
            return []
        value: Any = value_of(slot.value) if slot.value else slot.parameter.default
        is_absent = value is None or value is inspect.Parameter.empty
        plain = [_code_of(each, is_absent) for each in other_values(slot.name, None if is_absent else value, guards)]
        if isinstance(value, (str, int, float)):
            return plain
        made_up = self._mending.values_for(slot)
        if "isinstance" in guards.words:  # one of each kind
            made_up = list(
                {(each.array and each.array.library) or each.text[0]: each for each in made_up[::-1]}.values()
            )
        return [*plain, *made_up[: 3 if is_absent else 6]]

    def laws(self, attempt: Attempt, unit: Unit) -> Iterator[Variation]:
        """What should hold of any use, and does not of this one."""
        use, end = attempt.use, len(attempt.use.steps)
        if use.sizes == {**use.sizes, **EQUAL_SIZES}:
            # Sizes that happen to be equal hide an axis that stands in the wrong place.
            yield Variation(replace(use.with_sizes(batch=SIZES["batch"], length=5), keeps_sizes=True), is_decisive=True)
        calls = (node for node in ast.walk(unit.owner or unit.node) if isinstance(node, ast.Call))
        if any(called_name(call) in UNINITIALISED for call in calls):
            return
        result, model = attempt.variables.get("result"), attempt.variables.get("model")
        for name, value in [*_parts("result", result), ("model.weight", getattr(model, "weight", None))]:
            if _is_not_finite(value):
                # Minus infinity is how a mask is applied.
                finite = f"({name} < float('inf')){'' if hasattr(value, 'all') else '.numpy()'}.all()"
                law = Code(f"assert {finite}, 'the result is not finite'")
                yield Variation(use.with_steps(end, law), is_decisive=True)
                return


def _fed_back(attempt: Attempt, guards: Guards) -> Iterator[Variation]:
    """The call again, with a part of its own result for an argument that was empty: it may be a state."""
    use, result = attempt.use, attempt.variables.get("result")
    last = len(use.steps) - 1
    count = len(result) if isinstance(result, tuple) else 0
    parts = [f"result[{at}]" for at in range(count - 1, 0, -1)][:MOST_PARTS] + ["result[1:]"] * (count > 2)
    empty = [s for s in use.slots() if s.step == last and not s.value and s.parameter.default is None]
    for slot, part in itertools.product([s for s in empty if s.name in guards.words and not s.path[1:]], parts):
        yield Variation(use.with_steps(last + 1, use.steps[last].with_argument(slot.path, Code(part))))


def _seeded(use: Use, seed: int) -> Use:
    seeding = [Code(text) for library, text in SEEDERS.items() if library in sys.modules]
    seeded = use if "seed" in use.sizes else use.with_steps(len(use.steps) - 1, *seeding)
    return seeded.with_sizes(seed=seed)


def _parts(name: str, value: object, depth: int = 2) -> Iterator[tuple[str, object]]:
    """Flax's `init_with_output` puts a model's several results into a further pair."""
    yield name, value
    for at, part in enumerate(value[:MOST_RESULTS] if depth and isinstance(value, (tuple, list)) else ()):
        yield from _parts(f"{name}[{at}]", part, depth - 1)


def _is_not_finite(value: Any) -> bool:
    if "float" not in str(getattr(value, "dtype", "")):
        return False
    try:
        finite = value < math.inf
        return not (finite if hasattr(finite, "all") else finite.numpy()).all()  # TensorFlow's have no such method
    except (AttributeError, RuntimeError, TypeError):  # a sparse one, or one with no values
        return False
