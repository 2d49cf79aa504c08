"""Runs a witness that crashed once more, with the framework's tracing on, for its shapes and their origins."""

from __future__ import annotations

from dgr_runner.framework import Adapter
from dgr_runner.protocol import Witness
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Recorder, blame
from dgr_runner.witness.running import run_witness


def watch_witness(witness: Witness, recorder: Recorder, adapter: Adapter) -> Outcome:
    outcome = _attempt(witness, recorder)
    if outcome.error and not blame(outcome.error).phase and _is_about_tensors(outcome.error, adapter):
        # Only a model's operations are steps, so a witness of plain functions is taken for one long call.
        recorder.calling += 1
        outcome = _attempt(witness, recorder)
        recorder.calling -= 1
    return outcome


def _is_about_tensors(error: BaseException, adapter: Adapter) -> bool:
    return isinstance(error, RuntimeError) or bool(adapter.messages.facts_in(error))


def _attempt(witness: Witness, recorder: Recorder) -> Outcome:
    error = None
    try:
        run_witness(witness, recorder.importer)
    except (Exception, SystemExit) as raised:
        error = raised
    outcome = Outcome(steps=recorder.take_steps())
    for capture in recorder.captures[:1]:
        outcome.model, outcome.inputs = capture.model, (capture.args, capture.kwargs)
    if error:
        outcome.steps = outcome.steps[: blame(error).steps_before]
    return outcome.failed_with(error) if error else outcome
