"""Rows apart: in eval mode, a sample's output does not depend on the other samples of its batch."""

from __future__ import annotations

from dgr_runner.adapters.pytorch.probes.laws import leak_origin
from dgr_runner.adapters.pytorch.probes.laws.comparing import both_runs
from dgr_runner.adapters.pytorch.probes.source import says
from dgr_runner.adapters.pytorch.probes.trial import Trial, leaks
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.opaque import Tensor

# A shape that the code declares for its input, such as `(T, B, C)`.
TIME_FIRST = r"[(\[]\s*(T|S|L|time|seq\w*|steps|length)\s*,\s*(B|N|batch\w*)\b"
# Nobody sends values to rows of their choosing by accident.
ROUTING = {"index_add", "scatter_add", "scatter_reduce", "index_reduce", "scatter", "index_select", "sparse_mm", "spmm"}
SPREADS = {"std", "var"}
# With these, mixing is a slip even where there is no base to compare with.
SEQUENCE_LAYERS = {"lstm", "gru", "rnn_tanh", "rnn_relu", "multi_head_attention_forward"}


def check(trial: Trial) -> None:
    plain, is_stated, data = trial.plain, trial.is_stated, next(iter(trial.data()), None)
    if data is None or data.shape[0] < 2:
        return
    # The first sample, since a recurrence over the batch reaches only later ones.
    verdict = _mixes(plain, trial.predictions(inputs=trial.altered(data, 0, 0)), data, 0, 0)
    layout = f"samples apart in {data.dim()} axes"
    if verdict is False:
        trial.log.sound(layout)
        trial.log.sound(f"{layout} before {data.shape[1]}")
    if not verdict or not trial.repeats(plain):
        return
    if data.shape[1] > 1 and _mixes(plain, trial.predictions(inputs=trial.altered(data, 1, 0)), data, 1, 0) is False:
        # The batch may have become the second axis. It has not if the script still passes the same shape.
        is_declared = not is_stated and says(TIME_FIRST, trial.log.source.of_classes(trial.model))
        excuse = "its samples are apart along the second axis, where it declares its batch" if is_declared else None
        return _report(trial, data, f"{layout} before {data.shape[1]}", may_be_alone=False, excuse=excuse)
    _report(trial, data, layout, may_be_alone=is_stated)


def _mixes(plain: list[Tensor], other: list[Tensor], data: Tensor, axis: int, index: int) -> bool | None:
    size = data.shape[axis]
    verdicts = [
        leaks(before, after, axis, index)
        for before, after in zip(plain, other)
        if before.shape == after.shape and before.is_floating_point() and before.numel()
        if shape_of(before)[axis : axis + 1] == [size]
    ]
    # The first output decides: later ones may be states or similarities, with another layout.
    return next((verdict for verdict in verdicts if verdict is not None), None)


def _report(trial: Trial, data: Tensor, requires: str, may_be_alone: bool, excuse: str | None = None) -> None:
    steps, *others = leak_origin.record(trial, trial.altered(data, 0, 0), trial.altered(data, 0, 1))
    index = next((n for n, runs in enumerate(zip(steps, *others)) if _depends_on_both(*runs)), None)
    if index is None:
        # No value depends on two samples: they only end up in each other's rows.
        index = _first_misplaced(steps, others[0], data.shape[0])
    if index is None:
        return
    step, altered = steps[index], trial.predictions(inputs=trial.altered(data, 0, 0))
    rows = [(a[1:], b[1:]) for a, b in zip(trial.plain, altered) if a.shape == b.shape and a.dim() and len(a) > 1]
    labels = ["as it is", "with another first sample"]
    trial.log.report(
        "batch-mixing",
        trial.name,
        f"samples of a batch leak into each other in `{trial.name}`: `{step.name}` works across the batch axis",
        leak_origin.sites_up_to(steps, index),
        requires,
        alone=may_be_alone and (step.name in SEQUENCE_LAYERS or "softmax" in step.name),
        hint={
            "kind": "mixing",
            "op": step.name,
            "site": step.site,
            "built": step.built,
            "shape": step.inputs[0] if step.inputs else [],
        },
        runs=both_runs(labels, *rows[0], "output[1:]") if rows else (),
        varied={"kind": "slice", "input": 0, "axis": 0, "index": 0, "outputAxis": 0, "kept": "others"},
        excuse=excuse or _purpose(steps[index:], data.shape[0]),
    )


def _purpose(steps: list[leak_origin.Taken], batch: int) -> str | None:
    """What the operations, from the first that mixes samples, show to be meant."""
    first = steps[0]
    line = [step.name for step in steps if step.site == first.site]
    if first.name == "batch_norm" and first.built:
        return "the layer was built to use its batch's statistics"
    if first.name in ROUTING:
        return "an index says which rows meet"
    if shape_of(first.value) == [batch, batch] or [batch, batch] in first.inputs:
        return "it relates each pair of samples"
    later = [step.name for step in steps[1:12]]
    if (
        (SPREADS & {*line} or "sqrt" in later)
        and "cat" in later
        and not {"div", "truediv"} & {*later[: later.index("cat")]}
    ):
        return "the batch's spread is added as a feature"
    return None


def _depends_on_both(step: leak_origin.Taken, *others: leak_origin.Taken) -> bool:
    first, second = (leak_origin.changed(step, other) for other in others)
    return first is not None and second is not None and bool((first & second).any())


def _first_misplaced(steps: list[leak_origin.Taken], altered: list[leak_origin.Taken], batch: int) -> int | None:
    for index, (step, other) in enumerate(zip(steps, altered)):
        moved = leak_origin.changed(step, other) if step.name in leak_origin.LAYOUT else None
        if moved is not None and shape_of(moved)[:1] == [batch] and bool(moved[1:].any()):
            return index
    return None
