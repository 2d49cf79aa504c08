"""Gets a model, or a further call, ready to be compared, and records it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.recording import Recording
from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import calibrating, noise, share_weights
from dgr_runner.adapters.pytorch.probes.behaviour.steady import steady_dropout
from dgr_runner.adapters.pytorch.probes.source import Source
from dgr_runner.adapters.pytorch.probes.trial import Budget, OutOfTime, Trial
from dgr_runner.adapters.pytorch.probes.watching import Audience, Log, Watcher
from dgr_runner.adapters.pytorch.state import State, first_state
from dgr_runner.adapters.pytorch.tensors import map_tensors, tensors_in, untraced
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Job, Probed

MOST_FLOPS_TO_MEASURE_ROUNDING = 100_000_000
SHARE_FOR_CALLS = 1 / 60  # of a job's time limit


class Behaviours:
    def __init__(self, job: Job, source: Source, audience: Audience, is_abstract: Callable[[], bool]) -> None:
        self._sources = job["build"].get("compared", {})
        # A patch, or a whole repository, has no other side.
        self._is_wanted = "compared" in job["build"] or bool(job["watch"])
        self._source = source
        self._audience = audience
        self._is_abstract = is_abstract
        self._shared: dict[int, State] = {}
        self._budget = Budget(job["limits"]["seconds"] * SHARE_FOR_CALLS * (1 + 4 * ("compared" in job["build"])))

    def of_model(self, trial: Trial) -> Probed:
        """Leaves it with shared weights, as the laws need it."""
        model, data = trial.model, trial.data() if trial.is_stated else []
        # A script's batch depends on all that was drawn before it.
        inputs = map_tensors(trial.inputs, lambda t: _like(t) if any(t is each for each in data) else t)
        first_state(model).restore()
        share_weights(model, self._sources)
        with calibrating(model) as has_statistics, steady_dropout():
            if has_statistics:
                trial.run(True, inputs=inputs)
        self._shared[id(model)] = State(model)
        recording = Recording(trial.log, model, lambda training, watchers: trial.run(training, watchers, inputs))
        measures_rounding = self._is_wanted and trial.flops <= MOST_FLOPS_TO_MEASURE_ROUNDING
        has_buffers = any(p._buffers for p in model.modules() if not type(p).__module__.startswith("torch."))
        with contextlib.suppress(Exception):  # some models cannot be trained on inputs of our making
            if self._is_wanted or has_buffers:
                trial.trained_buffers = recording.add(True, measures_rounding).buffers
        if not self._is_wanted:
            return {}
        with contextlib.suppress(Exception):
            recording.add(False, measures_rounding)
        return {"behaviour": recording.behaviour(tensors_in(inputs))}

    def of_call(self, model: Model, make: Callable[[], Any]) -> Probed:
        """`make` raises if the call fails."""
        if not self._is_wanted or (model is not None and (self._is_abstract() or id(model) not in self._shared)):
            return {}

        def run(_: bool, watchers: Sequence[Watcher]) -> list[Tensor]:
            self._budget.check()
            self._audience.watchers = list(watchers)
            try:
                with torch._C._EnableTorchFunction():
                    result = make()
            finally:
                self._audience.watchers = []
            return tensors_in(result) or _as_tensors(result)

        found = State(model) if model is not None else None
        try:
            with untraced(), self._budget.spending(), contextlib.suppress(Exception, OutOfTime):
                if model is not None:
                    self._shared[id(model)].restore()
                recording = Recording(Log(self._source), model, run)
                recording.add(False, measures_rounding=False)
                return {} if model is None and self._is_abstract() else {"behaviour": recording.behaviour([])}
        finally:
            if found:
                found.restore()
        return {}


def _like(tensor: Tensor) -> Tensor:
    """Other values from the range that such data has."""
    even = (noise("input", tensor.shape).erf() + 1) / 2
    if not tensor.is_floating_point():
        return (3 * even).clamp(max=2).to(tensor)
    return (2 * even - 1 if bool((tensor < 0).any()) else even).to(tensor)


def _as_tensors(result: object) -> list[Tensor]:
    """A function may return plain numbers, or an array."""
    try:
        return [torch.as_tensor(result)]
    except (TypeError, ValueError, RuntimeError):
        return []
