"""Rows apart: in eval mode, a sample's output does not depend on the other samples of its batch."""

from __future__ import annotations

from dgr_runner.laws import leak_origin
from dgr_runner.laws.arrays import count, is_float
from dgr_runner.laws.comparing import both_runs, leaks
from dgr_runner.laws.steps import ATTENTION_LAYERS, BATCH_NORMS, JOINS, LAYOUT, RECURRENT_LAYERS, Step
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Tensor
from dgr_runner.reading.source import prose_in, says

# A shape that a comment declares for the input, such as `(T, B, C)`.
TIME_FIRST = r"[(\[]\s*(T|S|L|time|seq\w*|steps|length)\s*,\s*(B|N|batch\w*)\b"
# Nobody sends values to rows of their choosing by accident.
ROUTING = {
    "index_add",
    "scatter_add",
    "scatter_reduce",
    "index_reduce",
    "scatter",
    "index_select",
    "sparse_mm",
    "spmm",
    "segment_sum",
    "segment_max",
    "unsorted_segment_sum",
}
SPREADS = {"std", "var"}
# With these, mixing is a slip even where there is no base to compare with.
SEQUENCE_LAYERS = RECURRENT_LAYERS | ATTENTION_LAYERS


def check(trial: Trial) -> None:
    data = next(iter(trial.data), None)
    if data is None or data.shape[0] < 2:
        return
    # The first sample, since a recurrence over the batch reaches only later ones.
    altered = trial.predictions(trial.altered(data, 0, 0))
    verdict, layout = _mixes(trial, altered, data, 0), f"samples apart in {data.ndim} axes"
    if verdict is False:
        trial.log.sound(layout)
        trial.log.sound(f"{layout} before {data.shape[1]}")
    if not verdict or not trial.repeats():
        return
    if data.shape[1] > 1 and _mixes(trial, trial.predictions(trial.altered(data, 1, 0)), data, 1) is False:
        # The batch may have become the second axis. It has not if the script still passes the same shape.
        is_declared = not trial.is_stated and says(TIME_FIRST, prose_in(trial.text))
        excuse = "its samples are apart along the second axis, where it declares its batch" if is_declared else None
        return _report(trial, altered, f"{layout} before {data.shape[1]}", may_be_alone=False, excuse=excuse)
    _report(trial, altered, layout, may_be_alone=trial.is_stated)


def _mixes(trial: Trial, other: list[Tensor], data: Tensor, axis: int) -> bool | None:
    verdicts = (
        leaks(trial.arrays, before, after, axis, 0)
        for before, after in zip(trial.plain, other)
        if before.shape == after.shape and is_float(before) and count(before)
        if before.ndim > axis and before.shape[axis] == data.shape[axis]
    )
    # The first output decides: later ones may be states or similarities, with another layout.
    return next((verdict for verdict in verdicts if verdict is not None), None)


def _report(trial: Trial, altered: list[Tensor], requires: str, may_be_alone: bool, excuse: str | None = None) -> None:
    data = trial.data[0]
    steps, *others = leak_origin.record(trial, trial.altered(data, 0, 0), trial.altered(data, 0, 1))
    index = next((n for n, runs in enumerate(zip(steps, *others)) if _depends_on_both(trial, *runs)), None)
    if index is None:
        # No value depends on two samples: they only end up in each other's rows.
        index = _first_misplaced(trial, steps, others[0], data.shape[0])
    if index is None:
        return
    step = steps[index]
    rows = [(a[1:], b[1:]) for a, b in zip(trial.plain, altered) if a.shape == b.shape and a.ndim and len(a) > 1]
    labels = ["as it is", "with another first sample"]
    trial.log.report(
        "batch-mixing",
        trial.name,
        f"samples of a batch leak into each other in `{trial.name}`"
        + (f": `{step.name}` works across the batch axis" if step.name else ""),
        leak_origin.sites_up_to(steps, index),
        requires,
        alone=may_be_alone and (step.does(SEQUENCE_LAYERS) or "softmax" in step.name),
        hint={
            "kind": "mixing",
            "op": step.name,
            "site": step.site,
            "built": step.built,
            "shape": next(iter(step.shapes), []),
        },
        runs=both_runs(trial.arrays, labels, *rows[0], "output[1:]") if rows else (),
        varied={"kind": "slice", "input": 0, "axis": 0, "index": 0, "outputAxis": 0, "kept": "others"},
        excuse=excuse or _purpose(steps[index:], data.shape[0]),
    )


def _purpose(steps: list[Step], batch: int) -> str | None:
    """What the operations, from the first that mixes samples, show to be meant."""
    first = steps[0]
    if first.does(BATCH_NORMS) and (first.built or not first.name):
        return "the layer was built to use its batch's statistics"
    if first.does(ROUTING):
        return "an index says which rows meet"
    if [batch, batch] in [list(first.outputs[0].shape), *first.shapes]:
        return "it relates each pair of samples"
    near = steps[:12]
    is_spread = any(step.does(["sqrt"]) or (step.site == first.site and step.does(SPREADS)) for step in near)
    joined = next((at for at, step in enumerate(near) if step.does(JOINS)), None)
    if is_spread and joined is not None and not any(step.does(["div", "truediv"]) for step in near[1:joined]):
        return "the batch's spread is added as a feature"
    return None


def _depends_on_both(trial: Trial, step: Step, *others: Step) -> bool:
    first, second = (leak_origin.changed(trial, step, other) for other in others)
    return first is not None and second is not None and bool((first & second).any())


def _first_misplaced(trial: Trial, steps: list[Step], altered: list[Step], batch: int) -> int | None:
    for index, (step, other) in enumerate(zip(steps, altered)):
        moved = leak_origin.changed(trial, step, other) if step.does(LAYOUT) else None
        if moved is not None and list(moved.shape[:1]) == [batch] and moved[1:].any():
            return index
    return None
