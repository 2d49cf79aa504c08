"""Finds the operation in which two slices of an input first meet."""

from __future__ import annotations

from dgr_runner.laws.arrays import count, dtype_of
from dgr_runner.laws.comparing import LEAK, difference
from dgr_runner.laws.steps import LAYOUT, Step, Steps
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Inputs, Tensor
from dgr_runner.protocol import Site


def record(trial: Trial, *variants: Inputs) -> list[list[Step]]:
    """The steps of the plain run, and then those of each variant of the inputs."""
    recordings = [Steps(wants_values=True) for _ in range(len(variants) + 1)]
    for steps, inputs in zip(recordings, (trial.subject.inputs, *variants)):
        trial.call(inputs, False, steps)
    return [[step for step in steps if step.outputs] for steps in recordings]


def changed(trial: Trial, plain: Step, other: Step) -> Tensor:
    """Which values differ; nothing where the runs went different ways."""
    before, after = plain.outputs[0], other.outputs[0]
    if before.shape != after.shape or not count(before) or "complex" in dtype_of(before):
        return None
    gap = difference(trial.arrays, before, after)
    return gap > LEAK * gap.max() / 10


def sites_up_to(steps: list[Step], index: int) -> list[Site | None]:
    """The step itself, and the changes of layout that led to it."""
    earlier = [step.site for step in reversed(steps[:index]) if step.does(LAYOUT)]
    return [*steps[index].sites(), *earlier]
