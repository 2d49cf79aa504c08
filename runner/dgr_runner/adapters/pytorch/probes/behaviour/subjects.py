"""Gets a model ready to be compared, and records it."""

from __future__ import annotations

import contextlib

from dgr_runner.adapters.pytorch.probes.behaviour.recording import Recording
from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import calibrating, noise, share_weights
from dgr_runner.adapters.pytorch.probes.behaviour.steady import steady_dropout
from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.state import first_state
from dgr_runner.adapters.pytorch.tensors import map_tensors, tensors_in
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Probed
from dgr_runner.reading.source import Source
from dgr_runner.recording.recorder import Recorder

MOST_FLOPS_TO_MEASURE_ROUNDING = 100_000_000


class Behaviours:
    def __init__(self, recorder: Recorder, source: Source) -> None:
        job = recorder.job
        self._recorder = recorder
        self._sources = job["build"].get("compared", {})
        # A patch, or a whole repository, has no other side.
        self._is_wanted = "compared" in job["build"] or bool(job["watch"])
        self._source = source

    def of_model(self, subject: ModuleSubject, trial: Trial) -> Probed:
        """Leaves it with shared weights, as the laws need it."""
        model, data = subject.model, trial.data if trial.is_stated else []
        # A script's batch depends on all that was drawn before it.
        inputs = map_tensors(subject.inputs, lambda t: _like(t) if any(t is each for each in data) else t)
        first_state(model).restore()
        share_weights(model, self._sources)
        with calibrating(model) as has_statistics, steady_dropout():
            if has_statistics:
                subject.run(True, inputs=inputs)
        recording = Recording(
            subject.log,
            model,
            lambda training, watchers: subject.run(training, watchers, inputs),
            self._recorder.reached,
        )
        measures_rounding = self._is_wanted and subject.flops <= MOST_FLOPS_TO_MEASURE_ROUNDING
        has_buffers = any(p._buffers for p in model.modules() if not type(p).__module__.startswith("torch."))
        with contextlib.suppress(Exception):  # some models cannot be trained on inputs of our making
            if self._is_wanted or has_buffers:
                trial.trained_buffers = recording.add(True, measures_rounding).buffers
        if not self._is_wanted:
            return {}
        with contextlib.suppress(Exception):
            recording.add(False, measures_rounding)
        return {"behaviour": recording.behaviour(tensors_in(inputs))}


def _like(tensor: Tensor) -> Tensor:
    """Other values from the range that such data has."""
    even = (noise("input", tensor.shape).erf() + 1) / 2
    if not tensor.is_floating_point():
        return (3 * even).clamp(max=2).to(tensor)
    return (2 * even - 1 if bool((tensor < 0).any()) else even).to(tensor)
