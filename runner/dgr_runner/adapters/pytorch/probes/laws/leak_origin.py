"""Finds the operation in which two slices of an input first meet."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.trial import LEAK, Trial, difference
from dgr_runner.adapters.pytorch.probes.watching import Log, Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.protocol import Site

MOST_VALUES = 40_000_000
LAYOUT = {"view", "reshape", "transpose", "permute", "flatten", "T", "t", "cat", "stack", "repeat", "getitem"}


@dataclass
class Taken:
    name: str
    site: Site | None
    built: Site | None
    inputs: list[list[int]]
    value: Any

    def sites(self) -> list[Site | None]:
        return [self.built, self.site]


class Recording(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.steps: list[Taken] = []
        self._values = 0

    def operation(self, operation: Operation) -> None:
        output = next(iter(operation.outputs), None)
        if output is not None and output.layout == torch.strided and self._values < MOST_VALUES:
            self._values += output.numel()
            shapes = [shape_of(operand) for operand in operation.operands[:2]]
            self.steps.append(Taken(operation.name, operation.site, operation.built, shapes, output.detach().clone()))


def record(trial: Trial, *variants: Any) -> list[list[Taken]]:
    """The steps of the plain run, and then those of each variant of the inputs."""
    recordings = [Recording(trial.log) for _ in range(len(variants) + 1)]
    for recording, inputs in zip(recordings, (None, *variants)):
        trial.run(False, [recording], inputs)
    return [recording.steps for recording in recordings]


def changed(plain: Taken, other: Taken) -> Any:
    """Which values differ; nothing where the runs went different ways."""
    if plain.value.shape != other.value.shape or not plain.value.numel() or plain.value.is_complex():
        return None
    gap = difference(plain.value, other.value)
    return gap > LEAK * gap.max() / 10


def sites_up_to(steps: list[Taken], index: int) -> list[Site | None]:
    """The step itself, and the changes of layout that led to it."""
    earlier = [step.site for step in reversed(steps[:index]) if step.name in LAYOUT]
    return [*steps[index].sites(), *earlier]
