"""A schedule that was built for one number of steps and is stepped another."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from dgr_runner.adapters.pytorch.probes.periods.loops import Loop, running_loops
from dgr_runner.adapters.pytorch.probes.watching import Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Optimizer, Tensor
from dgr_runner.protocol import Site

FAR_OFF = 1.9
LEAST_BATCHES = 3


@dataclass
class Schedule:
    scheduler: Any
    made_at: Site | None
    made_in: tuple[Loop, ...]
    stepped_at: Site | None = None
    stepped_in: tuple[Loop, ...] = ()
    steps: int = 0
    is_plain: bool = True  # it is stepped in one place, and not told the epoch


class Schedules(Watcher):
    """A length that the author chose freely says nothing. One that is exactly the loops' says what it was meant for."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._schedules: dict[int, Schedule] = {}
        self._passes: Counter[tuple[str, tuple[Loop, ...]]] = Counter()
        self._updates: Counter[int] = Counter()

    def scheduler_making(self, args: Args, site: Site | None) -> None:
        self._schedules[id(args[0])] = Schedule(args[0], site, running_loops(self.log.source))

    def scheduler_stepping(self, args: Args, site: Site | None) -> None:
        if schedule := self._schedules.get(id(args[0])):
            schedule.is_plain &= len(args) == 1 and schedule.stepped_at in (None, site)
            schedule.stepped_at, schedule.stepped_in = site, running_loops(self.log.source)
            schedule.steps += 1

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        if self._schedules:
            self._passes[repr(site), running_loops(self.log.source)] += 1

    def optimizer_stepped(self, optimizer: Optimizer, site: Site | None) -> None:
        self._updates[id(optimizer)] += 1

    def conclude(self) -> None:
        for schedule in self._schedules.values():
            if schedule.steps and schedule.is_plain and self._passes:
                self._check(schedule)

    def _check(self, schedule: Schedule) -> None:
        scheduler, outer = schedule.scheduler, len(schedule.made_in)
        (_, training), passes = min(self._passes.items(), key=lambda pair: (len(pair[0][1]), pair[1]))
        turns = [loop.turns or 0 for loop in training[outer:]]
        is_within = training[: len(schedule.stepped_in)] == schedule.stepped_in
        if len(turns) != 2 or not turns[0] or turns[1] < LEAST_BATCHES or not is_within:
            return
        epochs, batches = turns
        period = max(1, round(passes / (self._updates[id(scheduler.optimizer)] or passes)))
        by_batch = schedule.stepped_in == training
        gets = epochs * batches * schedule.steps / passes if by_batch else epochs
        length = int(getattr(scheduler, "total_steps", None) or scheduler.T_max)
        updates = {epochs * (batches // period), epochs * math.ceil(batches / period), epochs * batches // period}
        meanings = {epochs * batches: "batch", **dict.fromkeys(updates, "optimizer step"), epochs: "epoch"}
        if length not in meanings or 1 / FAR_OFF < gets / length < FAR_OFF:
            return
        name = type(scheduler).__name__
        cadence = "epoch" if not by_batch else "batch" if schedule.steps == passes else "optimizer step"
        self.log.report(
            "schedule-mismatch",
            f"{name} by {cadence}",
            f"`{name}` is built to be stepped once for each {meanings[length]}, and is stepped once for each {cadence}",
            [schedule.made_at, schedule.stepped_at],
            hint={"kind": "law"},
            runs=[f"with {epochs} epochs of {batches} batches, it is built for {length} steps and gets {round(gets)}"],
        )
