"""Gets a model, or a further call, ready to be compared, and records it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, Callable

import torch

from dgr_runner import patches
from dgr_runner.adapters.pytorch.probes.behaviour.recording import Recording
from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import calibrating, noise, share_weights
from dgr_runner.adapters.pytorch.probes.behaviour.steady import steady_dropout
from dgr_runner.adapters.pytorch.probes.full_precision import use_full_precision
from dgr_runner.adapters.pytorch.probes.source import Source
from dgr_runner.adapters.pytorch.probes.trial import Budget, OutOfTime, Trial
from dgr_runner.adapters.pytorch.probes.watching import Audience, Log, Watcher
from dgr_runner.adapters.pytorch.state import State, first_state
from dgr_runner.adapters.pytorch.tensors import map_tensors, tensors_in, traced, untraced
from dgr_runner.opaque import Inputs, Model, Tensor
from dgr_runner.protocol import Probed
from dgr_runner.recording.recorder import Recorder

MOST_FLOPS_TO_MEASURE_ROUNDING = 100_000_000
SHARE_FOR_CALLS = 1 / 30  # of a job's time limit


class Behaviours:
    def __init__(self, recorder: Recorder, source: Source, audience: Audience, is_abstract: Callable[[], bool]) -> None:
        job = recorder.job
        self._recorder = recorder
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
        recording = Recording(
            trial.log, model, lambda training, watchers: trial.run(training, watchers, inputs), self._recorder.reached
        )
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

    def of_call(self, model: Model, make: Callable[..., Any]) -> Probed:
        """`make` raises if the call fails. Given `True`, it makes the call in training mode."""
        if not self._is_wanted or (model is not None and (self._is_abstract() or id(model) not in self._shared)):
            return {}
        probed: Probed = {}
        # After a device-side assert even a copy of a buffer raises.
        with contextlib.suppress(Exception, OutOfTime), untraced(), self._budget.spending():
            found = State(model) if model is not None else None
            try:
                if model is not None:
                    self._shared[id(model)].restore()
                recording = self._record_call(model, make)
                if model is not None or not self._is_abstract():
                    probed["behaviour"] = recording.behaviour([])
            finally:
                if found:
                    found.restore()
        return probed

    def _record_call(self, model: Model, make: Callable[..., Any]) -> Recording:
        def differentiable(tensor: Tensor) -> Tensor:
            if not tensor.is_floating_point() or tensor.requires_grad:
                return tensor
            recording.arguments.append(tensor.detach().requires_grad_())
            return recording.arguments[-1].clone()  # which may be written to

        def prepare(inputs: Inputs) -> Any:
            with untraced():
                return map_tensors(inputs, differentiable)

        def run(training: bool, watchers: Sequence[Watcher]) -> list[Tensor]:
            self._budget.check()
            use_full_precision()
            self._audience.watchers = list(watchers)
            # A function has no weights, so what it passes back to its arguments is all that training sees of it.
            preparing = prepare if training and model is None else self._recorder.prepare_inputs
            try:
                with patches.during(self._recorder, "prepare_inputs", preparing), traced():
                    result = make(training)
            finally:
                self._audience.watchers = []
            return tensors_in(result) or _as_tensors(result)

        recording = Recording(Log(self._source), model, run, self._recorder.reached)
        outputs = recording.add(False, measures_rounding=False).outputs
        if any(output.is_floating_point() for output in outputs):
            with contextlib.suppress(Exception):  # it may be meant for evaluation alone
                # Gradients through a normalisation of a few samples can be mostly rounding.
                recording.add(True, measures_rounding=model is not None)
        return recording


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
