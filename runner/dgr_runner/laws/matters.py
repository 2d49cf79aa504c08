"""Matters: an input, the order of a sequence and a training step have an effect."""

from __future__ import annotations

import zlib

from dgr_runner.laws.arrays import are_equal, is_array, is_float, rolled
from dgr_runner.laws.comparing import main_output, tolerating
from dgr_runner.laws.log import general
from dgr_runner.laws.steps import lines_of
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Tensor

CLEARLY = 1e-3  # the least effect that base must show
ROUNDING = 2e-6
MOST_INPUTS = 3
SHORTEST = 3


def check(trial: Trial) -> None:
    _check_buffers(trial)
    plain = main_output(trial.plain)
    if plain is not None and plain.ndim:
        _check_order(trial, plain)
        _check_inputs(trial)


def _check_buffers(trial: Trial) -> None:
    """A buffer that a training step moved, such as a moving average, is still moved by it."""
    for name, before in trial.subject.buffers().items() if trial.trained_buffers else ():
        after = trial.trained_buffers.get(name)
        if after is None or not is_float(before.value) or before.owner is None:
            continue
        fact = f"a training step moves {general(name)}"
        if not are_equal(before.value, after):
            trial.log.sound(fact)
        elif not trial.subject.is_frozen(before.owner):
            trial.log.report(
                "no-effect",
                f"{trial.name} {general(name)}",
                f"a training step does not update the buffer `{name}` of `{trial.name}`",
                trial.source.uses(before.owner, name.rpartition(".")[2]),
                fact,
                alone=False,
                hint={"kind": "law"},
            )


def _check_order(trial: Trial, plain: Tensor) -> None:
    """Only among models with the same weights and inputs: one that gave up its positions means to be blind."""
    data, subject = next(iter(trial.data), None), trial.subject
    if data is None or data.ndim != 2 + is_float(data) or len(trial.data) > 1 or not subject.layout():
        return
    make = zlib.crc32(repr((subject.layout(), sorted(trial.named_inputs()))).encode())
    for axis in (1, 0) if data.ndim == 3 else (1,):
        if data.shape[axis] < SHORTEST:
            continue
        trial.restore()
        other = main_output(trial.predictions(trial.replaced(data, rolled(data, axis))))
        if other is None or other.shape != plain.shape:
            continue
        follows = plain.ndim > axis and plain.shape[axis] == data.shape[axis]
        effect = min(trial.gap(plain, other), trial.gap(rolled(plain, axis), other) if follows else 1)
        fact = f"the order along axis {axis} matters to {make}"
        if effect > CLEARLY:
            trial.log.sound(fact)
            break  # the other axis is the batch's
        if effect < ROUNDING:
            trial.log.report(
                "no-effect",
                f"{trial.name} order {axis}",
                f"`{trial.name}` does not tell positions apart: reordering its input along axis {axis} "
                + ("only reorders its output" if follows else "leaves its output as it was"),
                lines_of(trial.source, trial.plain_steps),
                fact,
                varied={"kind": "order", "axis": axis, "follows": bool(follows)},
                alone=False,
                hint={"kind": "law"},
            )


def _check_inputs(trial: Trial) -> None:
    given = trial.named_inputs()
    arrays = {name: it for name, it in given.items() if is_array(trial.arrays, it) and it.ndim and len(it) > 1}
    for name, value in list(arrays.items())[:MOST_INPUTS] if len(arrays) > 1 else ():
        if are_equal(value, rolled(value, 0)):
            continue
        with tolerating():
            trial.restore()
            others = trial.predictions(((), {**given, name: rolled(value, 0)}))
            effect = max(trial.gap(a, b) if a.shape == b.shape else 1 for a, b in zip(trial.plain, others))
            fact = f"{name} matters to {len(others)} outputs"
            if effect > CLEARLY:
                trial.log.sound(fact)
            elif effect == 0:
                uses = trial.source.uses(trial.subject.parts().get(""), name)
                trial.log.report(
                    "no-effect",
                    f"{trial.name} {name}",
                    f"`{trial.name}` takes `{name}`, and its outputs do not depend on it",
                    [*uses, *lines_of(trial.source, trial.plain_steps)],
                    fact,
                    varied={"kind": "input", "name": name},
                    alone=False,
                    hint={"kind": "law"},
                )
