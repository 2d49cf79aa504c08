"""Failures that a search could dodge by making two axes equal, which would only hide them."""

from __future__ import annotations

from dgr_runner.protocol import Step
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import blame


def failed_step(outcome: Outcome) -> Step:
    return (blame(outcome.error).step if outcome.error else None) or {}


def lacks_transpose(outcome: Outcome) -> bool:
    """A layer gets its width on the wrong axis, straight from the layer that made it."""
    step, sizes = failed_step(outcome), outcome.disagreement
    operand = next(iter(step.get("inputs", [])), [])
    before = [earlier["op"] for earlier in outcome.steps if earlier.get("parameters")]
    if not sizes or len(operand) != 3 or not before or any(o.kind == "guess" for o in sizes.expected.ancestry()):
        return False
    if step["op"] in ("conv1d", "batch_norm"):
        return before[-1] in ("embedding", "lstm", "gru") and operand[2] == sizes.expected.value != operand[1]
    return before[-1] in ("conv1d", "batch_norm") and operand[1] == sizes.expected.value != operand[2]


def misaligns_batch(outcome: Outcome) -> bool:
    """Two results of one input, of different ranks, are broadcast so that the batch meets another axis."""
    step = failed_step(outcome)
    inputs = [earlier["output"]["shape"] for earlier in outcome.steps if earlier["op"] == "input"]
    operands = step.get("inputs", [])
    if step.get("op") not in ("add", "sub", "mul", "div") or len(inputs) != 1 or len(operands) != 2:
        return False
    return len(operands[0]) != len(operands[1]) and operands[0][:1] == operands[1][:1] == inputs[0][:1]
