"""Best-first search for a use that passes, steered by how far each attempt got."""

from __future__ import annotations

import heapq
import itertools
from dataclasses import dataclass

from dgr_runner.loading.absent import what_is_lacking
from dgr_runner.recording.reached import Place
from dgr_runner.solving.attempts import Attempt, Attempts
from dgr_runner.solving.mending import Mending
from dgr_runner.solving.use import Use

FAILURES_OF_ONE_PLACE = 8  # that are followed up; more would only circle a dead end
# So many attempts that all get no further show that no value of ours helps.
ENOUGH_IN_VAIN = 24
# Fewer do where the call passes and only a law fails. JAX has time for no more, since it compiles for each shape.
ENOUGH_FOR_A_LAW = 8


@dataclass
class Found:
    best: Attempt  # the first that passed, or else the one that got furthest
    is_exhaustive: bool = False


def search(
    starts: list[Attempt], attempts: Attempts, mending: Mending, patience: int, through: Place | None = None
) -> Found:
    """Gives up after `patience` attempts in a row that get no further. With `through`, that line must be run."""
    order = itertools.count()
    queue: list[tuple[tuple[int, ...], float, int, Use]] = []
    failures: dict[tuple[int, ...], set[str]] = {}

    def follow_up(attempt: Attempt, cost: float) -> None:
        distance = tuple(-part for part in attempt.progress)
        seen, message = failures.setdefault(distance, set()), repr(attempt.error)[:200]
        # A change that left the failure as it was is no step towards anything.
        if message not in seen and len(seen) < FAILURES_OF_ONE_PLACE:
            own = cost if seen else 0
            seen.add(message)
            for more, use in mending.moves(attempt):
                heapq.heappush(queue, (distance, own + more, next(order), use))

    best, in_vain = max(starts, key=lambda each: (each.passed, each.progress)), 0
    for attempt in () if best.passed else starts:
        follow_up(attempt, 0)
    while queue and not best.passed and attempts.has_time and in_vain < patience:
        _, cost, _, use = heapq.heappop(queue)
        if not (made := attempts.make(use)):
            continue
        made.has_entered &= through is None or through in made.lines
        in_vain += 4 if best.error and what_is_lacking(best.error) else 1
        if made.passed or made.progress > best.progress:
            best, in_vain = made, 0
        if not made.passed:
            follow_up(made, cost)
    is_law = best.use.steps[best.step].text.startswith("assert ")
    return Found(best, not queue or in_vain >= (ENOUGH_FOR_A_LAW if is_law else ENOUGH_IN_VAIN))
