"""Best-first search over a choice for each name, steered by how far each attempt got and why it failed."""

from __future__ import annotations

import heapq
import itertools
import json
from collections.abc import Iterable
from typing import Callable

from dgr_runner.harness.searching.suspects import Suspects
from dgr_runner.loading.absent import StandIn, names_type
from dgr_runner.protocol import Limits, Value
from dgr_runner.recording.outcome import Outcome, lacks_transpose
from dgr_runner.recording.recorder import blame

Choice = dict[str, Value]
LEFT_OUT: Value = {}  # the candidate that leaves an argument at its default
FIXED = ("constant", "literal", "count", "passed", "+", "*")
FAILURES_OF_ONE_PLACE = 5  # that are followed up; more would only circle a dead end


def search_seconds(limits: Limits) -> float:
    """Processor time, so that a busy machine finds the same harness."""
    return limits["seconds"] / 10 * limits.get("searchShare", 1)


def search(
    candidates: dict[str, list[Value]],
    attempt: Callable[[Choice], Outcome],
    refine: Callable[[Choice, Outcome], Iterable[Choice]],
    suspects: Suspects,
    most_attempts: int,
    may_go_on: Callable[[], bool],
) -> tuple[Choice, Outcome]:
    """The first choice that passes, else the one that got furthest."""
    order = itertools.count()
    first = {name: values[0] for name, values in candidates.items()}
    queue: list[tuple[tuple[int, ...], float, int, Choice]] = [((), 0, next(order), first)]
    tried: set[str] = set()
    failures: dict[tuple[int, ...], set[str]] = {}
    best: tuple[tuple[int, ...], Choice, Outcome] | None = None
    while queue and len(tried) < most_attempts and (best is None or may_go_on()):
        choice = {name: value for name, value in heapq.heappop(queue)[-1].items() if value}
        key = json.dumps(choice, sort_keys=True)
        if key in tried:
            continue
        tried.add(key)
        outcome = attempt(choice)
        if outcome.passed or (outcome.skipped and not names_type(str(outcome.error), StandIn)):
            return choice, outcome
        if (best is None and _is_settled(outcome)) or lacks_transpose(outcome):
            return choice, outcome
        distance = (-outcome.progress, *(-line for line in suspects.place(outcome.error)), 0)
        if best is None or distance < best[0]:
            best = distance, choice, outcome
        # A change that left the failure as it was is no step towards anything.
        seen = failures.setdefault(distance, set())
        if str(outcome.error) in seen or len(seen) >= FAILURES_OF_ONE_PLACE:
            continue
        seen.add(str(outcome.error))
        for refined in refine(choice, outcome):
            heapq.heappush(queue, (distance, 0, next(order), refined))
        named = [word for word in suspects.of(outcome.error) if word in candidates]
        # Leaving a default because two sizes differ could hide a fault of the model's own.
        sizes_differ = outcome.disagreement is not None and outcome.disagreement.relation == "equal"
        for name, values in candidates.items():
            if name in choice or (name in named and not sizes_differ):
                delay = named.index(name) / 2 if name in named else 4
                for rank, value in enumerate(values):
                    heapq.heappush(queue, (distance, 1 + delay + rank, next(order), {**choice, name: value}))
    assert best is not None
    return best[1], best[2]


def _is_settled(outcome: Outcome) -> bool:
    """Whether a layer refused a width that other layers made from the code's own numbers, which no choice mends."""
    sizes, step = outcome.disagreement, blame(outcome.error).step if outcome.error else None
    if not sizes or not step or not step.get("leaf") or sizes.relation != "equal":
        return False
    return all(origin.kind in FIXED for size in (sizes.expected, sizes.actual) for origin in size.ancestry())
