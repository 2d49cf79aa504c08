"""One module and one set of inputs, to be run again by a probe or a law."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import nudged
from dgr_runner.adapters.pytorch.probes.full_precision import use_full_precision
from dgr_runner.adapters.pytorch.probes.watching import Audience, Operation, Watcher
from dgr_runner.adapters.pytorch.state import FRAMEWORK_S, State
from dgr_runner.adapters.pytorch.tensors import has_values, map_tensors, set_mode, shape_of, tensors_in, traced
from dgr_runner.adapters.pytorch.torch_arrays import TORCH
from dgr_runner.laws.log import Log
from dgr_runner.laws.steps import Step, Steps
from dgr_runner.laws.subject import Buffer, Subject
from dgr_runner.opaque import Inputs, Model, Tensor
from dgr_runner.reading.signatures import signature_of

MOST_VALUES = 40_000_000


class ModuleSubject(Subject):
    arrays = TORCH
    checkpoint_name = "the `state_dict`"

    def __init__(
        self, model: Model, inputs: Inputs, audience: Audience, log: Log, is_abstract: Callable[[], bool]
    ) -> None:
        self.model = model
        self.inputs = inputs
        self.log = log
        self.is_abstract = is_abstract
        self.name = type(model).__name__
        self.parameters = signature_of(model.forward).parameters
        self.flops = 0
        self._audience = audience
        self._waiting: list[Watcher] = []

    def watch_next(self, watchers: Sequence[Watcher]) -> None:
        """They see the next call that a law makes, which spares them one of their own."""
        self._waiting = list(watchers)

    def run(
        self, training: bool, watchers: Sequence[Watcher] = (), inputs: Inputs | None = None, seed: int = 0
    ) -> list[Any]:
        """The tensors that the model returns."""
        return list(filter(_is_plain, tensors_in(self._call(inputs or self.inputs, training, watchers, seed))))

    def call(self, inputs: Inputs, training: bool = False, steps: Steps | None = None) -> Any:
        watchers, self._waiting = self._waiting, []
        return self._call(inputs, training, watchers if steps is None else [*watchers, _Taking(self.log, steps)])

    def _call(self, inputs: Inputs, training: bool, watchers: Sequence[Watcher], seed: int = 0) -> Any:
        args, kwargs = map_tensors(inputs, _fresh)
        set_mode(self.model, training)
        use_full_precision()
        torch.manual_seed(seed) if torch.cuda.is_initialized() else torch.default_generator.manual_seed(seed)
        self._audience.watchers = list(watchers)
        try:
            with torch.set_grad_enabled(training), traced():
                outputs = self.model(*args, **kwargs)
            self._audience.tell("conclude")
        finally:
            self._audience.watchers = []
        return outputs

    def predictions(self, inputs: Inputs, steps: Steps | None = None) -> list[Tensor]:
        """Of a model that returns only its loss, those of the last part that it called."""
        inner: list[Tensor] = []

        def keep(_module: Model, _args: object, result: object) -> None:
            inner[:] = [tensor for tensor in tensors_in(result) if _is_plain(tensor) and tensor.dim()] or inner

        parts = [part for part in self.model.children() if next(part.parameters(), None) is not None]
        hooks = [part.register_forward_hook(keep) for part in parts]
        try:
            outputs = super().predictions(inputs, steps)
        finally:
            for hook in hooks:
                hook.remove()
        return outputs if any(output.dim() for output in outputs) else [*outputs, *inner]

    def save(self) -> Callable[[], None]:
        return State(self.model).restore

    def nudged(self) -> contextlib.AbstractContextManager[None]:
        return nudged(self.model)

    def parts(self) -> dict[str, object]:
        return {path: part for path, part in self.model.named_modules() if _is_own(part)}

    def settings(self, part: object) -> dict[str, Any]:
        return {name: it for name, it in vars(part).items() if name not in FRAMEWORK_S and not name.startswith("_dgr")}

    def layout(self) -> list[str]:
        held = [*self.model.named_parameters(), *self.model.named_buffers()]
        return sorted(f"{name} {shape_of(tensor)}" for name, tensor in held)

    def buffers(self) -> dict[str, Buffer]:
        return {
            f"{path}.{name}".lstrip("."): Buffer(
                value, part if _is_own(part) else None, name not in part._non_persistent_buffers_set
            )
            for path, part in self.model.named_modules()
            for name, value in part._buffers.items()
            if has_values(value)
        }

    def checkpoint(self) -> Callable[[], None]:
        saved = {name: it.clone() if torch.is_tensor(it) else it for name, it in self.model.state_dict().items()}
        return lambda: self.model.load_state_dict(saved)

    def is_frozen(self, part: Model) -> bool:
        set_mode(self.model, True)
        return not part.training

    def vocabularies(self) -> set[int]:
        return {part.num_embeddings for part in self.model.modules() if isinstance(part, torch.nn.Embedding)}

    def takes_channels_first(self, data: Tensor) -> bool:
        first = next((part for part in self.model.modules() if isinstance(part, torch.nn.Conv1d)), None)
        return bool(data.dim() == 3 and first is not None and first.in_channels == data.shape[1])

    def reads_both_ways(self, step: Step) -> bool:
        layers = (part for part in self.model.modules() if isinstance(part, torch.nn.RNNBase) and part.bidirectional)
        return any(vars(layer).get("_dgr_built") == step.built for layer in layers)


class _Taking(Watcher):
    def __init__(self, log: Log, steps: Steps) -> None:
        super().__init__(log)
        self._steps = steps
        self._room = MOST_VALUES

    def operation(self, operation: Operation) -> None:
        operands, outputs = (list(filter(_is_plain, some)) for some in (operation.operands, operation.outputs))
        self._room -= sum(output.numel() for output in outputs)
        if self._room < 0:  # they would be kept alive
            operands, outputs = [torch.empty_like(operand, device="meta") for operand in operands], []
        elif self._steps.wants_values:
            outputs = [output.detach().clone() for output in outputs[:1]]
        self._steps.append(Step(operation.name, operation.site, operation.built, operands, outputs))

    written = operation


def _is_own(part: Model) -> bool:
    return not type(part).__module__.startswith("torch.")


def _is_plain(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested


def _fresh(tensor: Tensor) -> Tensor:
    copy = tensor.detach().clone().requires_grad_(tensor.requires_grad)
    # Lengths are the one input that callers leave on the CPU.
    if copy.dim() > 1 or copy.is_floating_point():
        vars(copy)["_dgr_input"] = True
    return copy
