"""Best-first search over a choice for each name, steered by how far each attempt got and why it failed."""

from __future__ import annotations

import heapq
import itertools
import json
import time
from collections.abc import Iterable
from typing import Callable

from dgr_runner.protocol import Value
from dgr_runner.recording.outcome import Outcome

Choice = dict[str, Value]


def search(
    candidates: dict[str, list[Value]],
    attempt: Callable[[Choice], Outcome],
    refine: Callable[[Choice, Outcome], Iterable[Choice]],
    most_attempts: int,
    seconds: float,
) -> tuple[Choice, Outcome]:
    """The first choice that passes, else the one that got furthest."""
    order = itertools.count()
    first = {name: values[0] for name, values in candidates.items()}
    queue: list[tuple[int, int, int, Choice]] = [(0, 0, next(order), first)]
    tried: set[str] = set()
    best: tuple[Choice, Outcome] | None = None
    deadline = time.process_time() + seconds
    while queue and len(tried) < most_attempts and (best is None or time.process_time() < deadline):
        choice = heapq.heappop(queue)[-1]
        key = json.dumps(choice, sort_keys=True)
        if key in tried:
            continue
        tried.add(key)
        outcome = attempt(choice)
        if outcome.passed or outcome.skipped:
            return choice, outcome
        if best is None or outcome.progress > best[1].progress:
            best = choice, outcome
        for refined in refine(choice, outcome):
            heapq.heappush(queue, (-outcome.progress, 0, next(order), refined))
        for name, values in candidates.items():
            for rank, value in enumerate(values):
                heapq.heappush(queue, (-outcome.progress, 1 + rank, next(order), {**choice, name: value}))
    assert best is not None
    return best
