"""Records a call's outputs, gradients and buffers, and the way to them."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Callable

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.prints import distance, print_of
from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import noise, nudged, shared_parameters
from dgr_runner.adapters.pytorch.probes.behaviour.steady import steady_dropout
from dgr_runner.adapters.pytorch.probes.behaviour.values import Values
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.state import State
from dgr_runner.adapters.pytorch.tensors import has_values, shape_of
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Behaviour, BehaviourWeight, Pass, PassOutput, Print
from dgr_runner.recording.reached import Place, Reached, as_sites

MOST_OUTPUTS = 16

# Makes the call under some watchers, in training mode or not, and returns its tensors.
Run = Callable[[bool, Sequence[Watcher]], list[Tensor]]


@dataclass
class Results:
    outputs: list[Tensor] = field(default_factory=list)
    gradients: dict[str, Tensor] = field(default_factory=dict)
    buffers: dict[str, Tensor] = field(default_factory=dict)


class FirstUses(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.order: dict[int, int] = {}
        self.read: set[int] = set()

    def operation(self, operation: Operation) -> None:
        self.read.update(map(id, operation.operands))
        for operand in operation.operands:
            if isinstance(operand, torch.nn.Parameter):
                self.order.setdefault(id(operand), len(self.order))


class Recording:
    """Of a model that has shared weights, or of a function, whose `model` is nothing."""

    def __init__(self, log: Log, model: Model, run: Run, reached: Reached) -> None:
        self.passes: list[Pass] = []
        self._reached = reached
        self._log = log
        self._model = model if model is not None else torch.nn.Module()
        self._run = run
        self._start = State(self._model)
        self._uses = FirstUses(log)
        self._held = self._held_constants()
        self._constants = {name: print_of(value) for name, value in self._held.items()}

    def add(self, training: bool, measures_rounding: bool) -> Results:
        values = Values(self._log, self._model)
        with self._reached.noting() as lines:
            results, other = self._results(training, [values, self._uses]), Results()
        if measures_rounding:
            with nudged(self._model), contextlib.suppress(Exception):
                other = self._results(training, [])
        outputs: list[PassOutput] = []
        for tensor, twin in zip(results.outputs, [*other.outputs, *[None] * MOST_OUTPUTS]):
            outputs.append({"print": _print(tensor, twin), "shape": shape_of(tensor)})
            if (index := values.index_of(tensor)) is not None:
                outputs[-1]["value"] = index
        self.passes.append(
            {
                "training": training,
                "values": values.values,
                "places": values.places,
                "outputs": outputs,
                "gradients": _prints(results.gradients, other.gradients),
                "buffers": _prints(results.buffers, other.buffers),
                "lines": as_sites(lines | self._lines_that_built_it()),
                "isCoarse": values.has_floats and not any(each.is_floating_point() for each in results.outputs),
            }
        )
        return results

    def behaviour(self, inputs: list[Tensor]) -> Behaviour:
        order = self._uses.order
        weights = sorted(shared_parameters(self._model).items(), key=lambda pair: order.get(id(pair[1]), len(order)))
        listed: list[BehaviourWeight] = [{"name": name, "shape": shape_of(weight)} for name, weight in weights]
        starts = vars(self._model).get("_dgr_starts", {})
        for each in listed:
            if each["name"] in starts:
                each["start"] = starts[each["name"]]
        return {
            "inputs": [print_of(tensor) for tensor in inputs if has_values(tensor)],
            "weights": listed,
            "constants": self._constants,
            "unread": [name for name, value in self._held.items() if id(value) not in self._uses.read],
            "draws": vars(self._model).get("_dgr_draws", 0),
            "passes": self.passes,
        }

    def _lines_that_built_it(self) -> set[Place]:
        """Not those of another constructor, such as that of the script's loss."""
        held = [value for part in self._model.modules() for value in (part, *vars(part).values())]
        names = {cls.__name__ for kind in set(map(type, held)) for cls in kind.__mro__}

        def is_its_own(path: str, line: int) -> bool:
            owner, _, function = self._log.source.scope({"path": path, "line": line}).rpartition(".")
            return function != "__init__" or owner.rpartition(".")[2] in names

        return {place for place in self._reached.in_building if is_its_own(*place)}

    def _results(self, training: bool, watchers: Sequence[Watcher]) -> Results:
        random.seed(0)
        held = [(weight, weight.grad) for weight in shared_parameters(self._model).values()]
        try:
            for weight, _ in held:
                weight.grad = None
            with steady_dropout():
                outputs = list(filter(has_values, self._run(training, watchers)))[:MOST_OUTPUTS]
                gradients = self._gradients(outputs) if training else {}
            buffers = {name: buffer for name, buffer in self._model.named_buffers() if has_values(buffer)}
            return Results(outputs, gradients, buffers)
        finally:
            for weight, gradient in held:
                weight.grad = gradient
            self._start.restore()

    def _gradients(self, outputs: list[Tensor]) -> dict[str, Tensor]:
        """Not of the plain sum, which a softmax or a normalisation leaves constant."""
        live = [output for output in outputs if output.requires_grad and not output.is_complex()]
        weights = {name: weight for name, weight in shared_parameters(self._model).items() if weight.requires_grad}
        if not weights:
            return {}
        # A training step has made its own backward pass, after which its graph is gone.
        if live and all(weight.grad is None for weight in weights.values()):
            torch.autograd.backward(live, [noise(f"output {n}", out.shape).to(out) for n, out in enumerate(live)])
        found = {name: torch.zeros_like(w) if w.grad is None else w.grad for name, w in weights.items()}
        return {name: gradient for name, gradient in found.items() if has_values(gradient)}

    def _held_constants(self) -> dict[str, Tensor]:
        shared = shared_parameters(self._model)
        held = {name: value for name, value in self._model.named_parameters() if name not in shared}
        for path, part in self._model.named_modules():
            # Running statistics follow from the weights.
            if not isinstance(part, torch.nn.modules.batchnorm._BatchNorm):
                held.update({f"{path}.{name}".lstrip("."): v for name, v in {**part._buffers, **vars(part)}.items()})
        return {name: value for name, value in held.items() if has_values(value)}


def _print(tensor: Tensor, twin: Tensor | None) -> Print:
    return print_of(tensor) if twin is None else {**print_of(tensor), "rounding": distance(tensor, twin)}


def _prints(tensors: Mapping[str, Tensor], twins: Mapping[str, Tensor]) -> dict[str, Print]:
    return {name: _print(tensor, twins.get(name)) for name, tensor in tensors.items()}
