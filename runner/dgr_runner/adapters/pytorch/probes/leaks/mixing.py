"""Samples of one batch that influence each other."""

from __future__ import annotations

from dgr_runner.adapters.pytorch.probes.leaks import leak_origin
from dgr_runner.adapters.pytorch.probes.source import says
from dgr_runner.adapters.pytorch.probes.trial import Trial, leaks
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.opaque import Tensor

ON_PURPOSE = r"mini.?batch|contrastive|in.batch|adjacen|graph|edge_index|mixup|sinkhorn|across (the )?(batch|samples)"
TIME_FIRST = r"(time|seq\w*).(first|major)|[(\[]\s*(T|S|L|time|seq\w*|steps|length)\s*,\s*(B|N|batch\w*)\b"
# With these, mixing is a slip even where there is no base to compare with.
SEQUENCE_LAYERS = {"lstm", "gru", "rnn_tanh", "rnn_relu", "multi_head_attention_forward"}


def check_mixing(trial: Trial, plain: list[Tensor], is_stated: bool) -> None:
    data = next(iter(trial.data()), None)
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
        if not is_stated and says(TIME_FIRST, trial.log.source.of_classes(trial.model)):
            return
        return _report(trial, data, f"{layout} before {data.shape[1]}", may_be_alone=False)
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


def _report(trial: Trial, data: Tensor, requires: str, may_be_alone: bool) -> None:
    steps, *others = leak_origin.record(trial, trial.altered(data, 0, 0), trial.altered(data, 0, 1))
    index = next((n for n, runs in enumerate(zip(steps, *others)) if _depends_on_both(*runs)), None)
    if index is None:
        # No value depends on two samples: they only end up in each other's rows.
        index = _first_misplaced(steps, others[0], data.shape[0])
    if index is None:
        return
    step, source = steps[index], trial.log.source
    if (step.name == "batch_norm" and step.built) or says(
        ON_PURPOSE, source.scope(step.site), source.function(step.site)
    ):
        return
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
    )


def _depends_on_both(step: leak_origin.Taken, *others: leak_origin.Taken) -> bool:
    first, second = (leak_origin.changed(step, other) for other in others)
    return first is not None and second is not None and bool((first & second).any())


def _first_misplaced(steps: list[leak_origin.Taken], altered: list[leak_origin.Taken], batch: int) -> int | None:
    for index, (step, other) in enumerate(zip(steps, altered)):
        moved = leak_origin.changed(step, other) if step.name in leak_origin.LAYOUT else None
        if moved is not None and shape_of(moved)[:1] == [batch] and bool(moved[1:].any()):
            return index
    return None
