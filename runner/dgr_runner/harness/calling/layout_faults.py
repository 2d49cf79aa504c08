"""Failures that a search could dodge by making two axes equal, which would only hide them."""

from __future__ import annotations

from dgr_runner.recording.outcome import Outcome, failed_step


def misaligns_batch(outcome: Outcome) -> bool:
    """Two results of one input, of different ranks, are broadcast so that the batch meets another axis."""
    step = failed_step(outcome)
    inputs = [earlier["output"]["shape"] for earlier in outcome.steps if earlier["op"] == "input"]
    operands = step.get("inputs", [])
    if step.get("op") not in ("add", "sub", "mul", "div") or len(inputs) != 1 or len(operands) != 2:
        return False
    return len(operands[0]) != len(operands[1]) and operands[0][:1] == operands[1][:1] == inputs[0][:1]
