"""Causal: the outputs up to a position do not depend on later inputs."""

from __future__ import annotations

from dgr_runner.laws import leak_origin
from dgr_runner.laws.arrays import first, is_float
from dgr_runner.laws.comparing import both_runs, leaks
from dgr_runner.laws.steps import ATTENTION_LAYERS, FUSED_ATTENTION, Step
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Inputs, Tensor
from dgr_runner.protocol import SliceVariedCall
from dgr_runner.reading.source import prose_in, says

IN_PROSE = r"causal|subsequent|autoregress|future|look.?ahead|next.(token|step|char|word)|streaming"
# How the libraries spell a causal mask. The project's own names say nothing.
IN_CODE = r"\btri[lu]_?\(|\b(is_causal|use_causal_mask)=|\.(make_causal|generate_square_subsequent)_mask|=.causal\b"
SHORTEST = 4


def check(trial: Trial) -> None:
    """One that has no sign of being causal is tried only after base, which may have had one."""
    plain, arrays = trial.plain, trial.arrays
    index = next((n for n, output in enumerate(plain) if is_float(output) and output.ndim in (2, 3)), None)
    if index is None or trial.log.has("batch-mixing"):
        return
    output = plain[index]
    is_claimed = says(IN_CODE, trial.text) or says(IN_PROSE, prose_in(trial.text))
    is_meant = is_claimed or any(map(_could_look_ahead, trial.plain_steps))
    for number, data in enumerate(trial.data[:2]):
        predicts_tokens = not is_float(data) and output.shape[-1] in trial.subject.vocabularies()
        axes = _time_axes(trial, data, output)
        if axes is None or not (predicts_tokens or trial.follows_base or is_meant):
            continue
        axis, output_axis = axes
        position = int(data.shape[axis]) // 2
        altered = trial.altered(data, axis, position)
        other = trial.predictions(altered)[index]
        if other.shape != output.shape:
            continue
        so_far = [first(each, output_axis, position + 1) for each in (output, other)]
        verdict, fact = leaks(arrays, so_far[0], so_far[1], output_axis, position), f"causal in input {number}"
        # One that treats each position alone is causal only by accident, and so is a recurrence.
        if verdict is False and (predicts_tokens or (is_meant and leaks(arrays, output, other, output_axis, position))):
            trial.log.sound(fact)
        elif verdict and (predicts_tokens or trial.follows_base or is_claimed) and trial.repeats():
            # An encoder beside a decoder rightly sees its whole input.
            alone = predicts_tokens and len(trial.data) == 1 and is_claimed
            earlier = [first(each, output_axis, position) for each in (output, other)]
            runs = both_runs(arrays, ["as it is", f"with another input at position {position}"], *earlier)
            varied: SliceVariedCall = {
                "kind": "slice",
                "input": number,
                "axis": axis,
                "index": position,
                "outputAxis": output_axis,
                "kept": "earlier",
            }
            _report(trial, altered, data.shape[axis], fact, alone, predicts_tokens, runs, varied)


def _could_look_ahead(step: Step) -> bool:
    """Attention and a convolution do, unless someone took care that they do not."""
    if step.does(["conv1d", "conv"]):
        return all(kernel[-1] > 1 for kernel in step.shapes[1:])
    return step.does(FUSED_ATTENTION, ATTENTION_LAYERS) or step.weighs_pairs()


def _time_axes(trial: Trial, data: Tensor, output: Tensor) -> tuple[int, int] | None:
    """In the input and in the output: [batch, time, ...] or [batch, channels, time]."""
    sizes = list(output.shape)
    for axis in [2] if trial.subject.takes_channels_first(data) else range(1, data.ndim) if data.ndim <= 3 else ():
        places = [place for place in (axis, 1, 2) if sizes[place : place + 1] == [data.shape[axis]]]
        if places and data.shape[axis] >= SHORTEST:
            return axis, places[0]
    return None


def _report(
    trial: Trial,
    altered: Inputs,
    length: int,
    fact: str,
    alone: bool,
    predicts_tokens: bool,
    runs: list[str],
    varied: SliceVariedCall,
) -> None:
    steps, others = leak_origin.record(trial, altered)
    moves = (leak_origin.changed(trial, *pair) for pair in zip(steps, others))
    index = next((n for n, moved in enumerate(moves) if _reaches_back(moved, length, varied["index"])), None)
    step = None if index is None else steps[index]
    masks = [taken.site for taken in steps[:index] if taken.does(["tril", "triu", "masked_fill", "pad"])]
    is_meant = step and not predicts_tokens and trial.subject.reads_both_ways(step)
    trial.log.report(
        "future-leak",
        f"{trial.name} {fact}",
        f"`{trial.name}` sees the future: an input at one position changes the outputs before it"
        + (f", first in `{step.name}`" if step and step.name else ""),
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


def _reaches_back(moved: Tensor, length: int, position: int) -> bool:
    """Scores between positions have two time axes, and are judged by what is made of them."""
    axes = [] if moved is None else [axis for axis, size in enumerate(moved.shape) if size == length and axis]
    return (
        bool(axes)
        and all(first(moved, axis, position).any() for axis in axes)
        and (len(axes) == 1 or bool(first(first(moved, axes[0], position), axes[1], position).any()))
    )
