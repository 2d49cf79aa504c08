"""Inputs for a model that a script calls with data which this machine does not have."""

from __future__ import annotations

from typing import Any

from dgr_runner.harness.calling import Caller
from dgr_runner.protocol import Job


def inputs_for(caller: Caller, job: Job, model: Any) -> Any:
    """Base's, where they are known. Nothing if no inputs make the model run."""
    subject = type(model).__name__
    known = next((call for call in job["calls"] if call.get("key") == subject and "inputs" in call), None)
    _, outcome = caller.replay(model, known) if known else next(caller.discover(model, subject))
    return outcome.inputs if outcome.passed else None
