"""Causal: the outputs up to a position do not depend on later inputs."""

from __future__ import annotations

import torch

from dgr_runner.adapters.pytorch.probes.laws import leak_origin
from dgr_runner.adapters.pytorch.probes.laws.comparing import both_runs
from dgr_runner.adapters.pytorch.probes.source import says
from dgr_runner.adapters.pytorch.probes.trial import Trial, leaks
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import SliceVariedCall

CAUSAL = r"causal|\btri[lu]\b|subsequent|autoregress|chomp|future|look.?ahead|next.(token|step|char|word)|streaming"
SHORTEST = 4


def check(trial: Trial) -> None:
    """A model that does not say that it is causal is tried only after base, which may have said so."""
    if trial.log.has("batch-mixing"):
        return
    plain, follows_base = trial.plain, trial.follows_base
    index = next((n for n, tensor in enumerate(plain) if tensor.is_floating_point() and tensor.dim() in (2, 3)), None)
    if index is None:
        return
    output, text = plain[index], trial.log.source.of_classes(trial.model)
    for number, data in enumerate(trial.data()[:2]):
        predicts_tokens = not data.is_floating_point() and _has_vocabulary(trial.model, output.shape[-1])
        axes = _time_axes(trial.model, data, output)
        if axes is None or not (predicts_tokens or follows_base or says(CAUSAL, text)):
            continue
        axis, output_axis = axes
        position = data.shape[axis] // 2
        altered = trial.altered(data, axis, position)
        other = trial.predictions(inputs=altered)[index]
        if other.shape != output.shape:
            continue
        so_far = [tensor.narrow(output_axis, 0, position + 1) for tensor in (output, other)]
        verdict, fact = leaks(so_far[0], so_far[1], output_axis, position), f"causal in input {number}"
        # One that treats each position alone is causal only by accident.
        if verdict is False and (
            predicts_tokens or (says(CAUSAL, text) and leaks(output, other, output_axis, position))
        ):
            trial.log.sound(fact)
        elif verdict and trial.repeats(plain):
            # An encoder beside a decoder rightly sees its whole input.
            alone = predicts_tokens and len(trial.data()) == 1 and says(CAUSAL, text)
            earlier = [tensor.narrow(output_axis, 0, position) for tensor in (output, other)]
            runs = both_runs(["as it is", f"with another input at position {position}"], *earlier)
            varied: SliceVariedCall = {
                "kind": "slice",
                "input": number,
                "axis": axis,
                "index": position,
                "outputAxis": output_axis,
                "kept": "earlier",
            }
            _report(trial, altered, data.shape[axis], fact, alone, predicts_tokens, runs, varied)


def _time_axes(model: Model, data: Tensor, output: Tensor) -> tuple[int, int] | None:
    """In the input and in the output: [batch, time, ...] or [batch, channels, time]."""
    first = next((part for part in model.modules() if isinstance(part, torch.nn.Conv1d)), None)
    is_channels_first = data.dim() == 3 and first is not None and first.in_channels == data.shape[1]
    sizes = shape_of(output)
    for axis in [2] if is_channels_first else range(1, data.dim()) if data.dim() <= 3 else ():
        places = [place for place in (axis, 1, 2) if sizes[place : place + 1] == [data.shape[axis]]]
        if places and data.shape[axis] >= SHORTEST:
            return axis, places[0]
    return None


def _has_vocabulary(model: Model, size: int) -> bool:
    return any(isinstance(part, torch.nn.Embedding) and part.num_embeddings == size for part in model.modules())


def _report(
    trial: Trial,
    altered: object,
    length: int,
    fact: str,
    alone: bool,
    predicts_tokens: bool,
    runs: list[str],
    varied: SliceVariedCall,
) -> None:
    position = varied["index"]
    steps, others = leak_origin.record(trial, altered)
    index = next((n for n, pair in enumerate(zip(steps, others)) if _reaches_back(*pair, length, position)), None)
    step = None if index is None else steps[index]
    masks = [taken.site for taken in steps[:index] if taken.name in ("tril", "triu", "masked_fill", "pad")]
    layers = (part for part in trial.model.modules() if isinstance(part, torch.nn.RNNBase) and part.bidirectional)
    is_meant = step and not predicts_tokens and any(vars(layer).get("_dgr_built") == step.built for layer in layers)
    trial.log.report(
        "future-leak",
        f"{trial.name} {fact}",
        f"`{trial.name}` sees the future: an input at one position changes the outputs before it"
        + (f", first in `{step.name}`" if step else ""),
        [*(step.sites() if step else []), *reversed(masks), *(leak_origin.sites_up_to(steps, index) if index else [])],
        fact,
        alone,
        hint={
            "kind": "future",
            "op": step.name if step else "",
            "site": step.site if step else None,
            "built": step.built if step else None,
        },
        runs=runs,
        varied=varied,
        excuse="the layer was built to read in both directions" if is_meant else None,
    )


def _reaches_back(step: leak_origin.Taken, other: leak_origin.Taken, length: int, position: int) -> bool:
    """Scores between positions have two time axes, and are judged by what is made of them."""
    moved = leak_origin.changed(step, other)
    axes = [axis for axis, size in enumerate(shape_of(step.value)) if size == length and axis]
    return (
        moved is not None
        and bool(axes)
        and all(bool(moved.narrow(axis, 0, position).any()) for axis in axes)
        and (len(axes) == 1 or bool(moved.narrow(axes[0], 0, position).narrow(axes[1], 0, position).any()))
    )
