"""Runs a script again with made-up arrays in place of its absent NumPy files, to get it into its training step."""

from __future__ import annotations

from dgr_runner.adapters.array_files import ArrayFiles, Guess
from dgr_runner.adapters.jax.messages import JAX
from dgr_runner.loading.absent import root_cause, what_is_lacking
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Observation, Probed
from dgr_runner.recording.recorder import Recorder, blame


def probe_made_up_step(recorder: Recorder, files: ArrayFiles, example: Tensor) -> Probed:
    """`example` is what the script gave its model to initialise it. A failure counts only if base got through."""
    shape = [int(size) for size in example.shape[1:]]
    if "test" in recorder.job["build"] or not files.guesses(shape, is_float=True):
        return {}
    files.guess = Guess(tuple(shape), str(example.dtype))
    fact = f"a step with samples stored as {example.dtype}{shape}"
    was_made_up, recorder.made_up_data = recorder.made_up_data, True
    try:
        error = recorder.rehearse_again()
    finally:
        files.guess, recorder.made_up_data = None, was_made_up
    if error is None:
        return {"sound": [fact]}
    error = root_cause(error)
    # A model that takes other sizes may have had its files changed along with it.
    if what_is_lacking(error) or blame(error).phase not in ("forward", "backward") or blame(error).disagreement:
        return {}
    text = " ".join(str(error).split())[:300]
    failure: Observation = {
        "rule": "training-step-fails",
        "subject": "step",
        "message": f"the training step fails on made-up batches, which it took before: {type(error).__name__}: {text}",
        "sites": recorder.project.frames(error.__traceback__)[::-1],
        "requires": fact,
        "alone": False,
        "hint": {"kind": "failure", "facts": JAX.facts_in(error)},
    }
    return {"observations": [failure]}
