"""One model and one set of inputs, to be run again under a probe's conditions."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.probes.full_precision import use_full_precision
from dgr_runner.adapters.pytorch.probes.source import Source
from dgr_runner.adapters.pytorch.probes.watching import Audience, Log, Watcher
from dgr_runner.adapters.pytorch.state import State
from dgr_runner.adapters.pytorch.tensors import map_tensors, set_mode, tensors_in, traced
from dgr_runner.opaque import Inputs, Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.signatures import signature_of

# A difference counts if it is this share of the one that we caused; rounding stays far below.
LEAK = 1e-3
ROUNDING = 1e-5


@dataclass
class Part:
    """An attribute that holds parameters."""

    name: str
    owner: Model
    attribute: str


class OutOfTime(BaseException):
    """Ends a law whose time is used up. The handlers for a call that a model refuses let it pass."""


class Budget:
    """Processor time, so that a busy machine tries the same laws."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._deadline = math.inf

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        self._deadline = time.process_time() + self._left
        try:
            yield
        finally:
            self._left, self._deadline = self._deadline - time.process_time(), math.inf

    def check(self) -> None:
        if time.process_time() > self._deadline:
            raise OutOfTime


class Trial:
    def __init__(
        self,
        model: Model,
        inputs: Inputs,
        audience: Audience,
        log: Log,
        is_abstract: Callable[[], bool],
        budget: Budget,
    ) -> None:
        self.model = model
        self.inputs = inputs
        self.log = log
        self.is_abstract = is_abstract
        self.name = type(model).__name__
        self.budget = budget
        self.start = State(model)  # as each law finds it
        self.is_stated = False  # the project's own code gave it these inputs
        self.follows_base = False
        self.flops = 0
        # What earlier runs under shared weights have shown.
        self.plain: list[Tensor] = []
        self.trained_buffers: dict[str, Tensor] = {}
        self._audience = audience

    def call(
        self,
        training: bool,
        watchers: Sequence[Watcher] = (),
        inputs: Inputs | None = None,
        seed: int = 0,
        copies: bool = True,
    ) -> Any:
        """Each call draws the same random numbers."""
        self.budget.check()
        given = self.inputs if inputs is None else inputs
        args, kwargs = map_tensors(given, _fresh) if copies else given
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

    def run(
        self, training: bool, watchers: Sequence[Watcher] = (), inputs: Inputs | None = None, seed: int = 0
    ) -> list[Any]:
        """The tensors that the model returns."""
        return [tensor for tensor in tensors_in(self.call(training, watchers, inputs, seed)) if _is_plain(tensor)]

    def named_inputs(self) -> dict[str, Any]:
        """Empty for a model that does not take them by name."""
        args, kwargs = self.inputs
        parameters = signature_of(self.model.forward).parameters.values()
        names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        return {**dict(zip(names, args)), **kwargs} if len(args) <= len(names) else {}

    def predictions(self, watchers: Sequence[Watcher] = (), inputs: Inputs | None = None) -> list[Tensor]:
        """The outputs in eval mode. Of a model that returns only its loss, those of the last part that it called."""
        inner: list[Tensor] = []

        def keep(_module: Model, _args: object, result: object) -> None:
            inner[:] = [tensor for tensor in tensors_in(result) if _is_plain(tensor) and tensor.dim()] or inner

        parts = [part for part in self.model.children() if next(part.parameters(), None) is not None]
        hooks = [part.register_forward_hook(keep) for part in parts]
        try:
            outputs = self.run(False, watchers, inputs)
        finally:
            for hook in hooks:
                hook.remove()
        return outputs if any(output.dim() for output in outputs) else [*outputs, *inner]

    def repeats(self, plain: list[Tensor]) -> bool:
        """Whether the same call gives the same again. With state or unseeded noise, a difference proves nothing."""
        again = self.predictions()
        return all(a.shape == b.shape and not bool(difference(a, b).any()) for a, b in zip(plain, again))

    def data(self) -> list[Any]:
        """The inputs that hold samples, unlike masks and lengths."""
        return [t for t in tensors_in(self.inputs) if t.layout == torch.strided and t.dim() > 1 and _is_data(t)]

    def altered(self, tensor: Tensor, axis: int, index: int) -> Any:
        """The inputs, with other values in one slice of one of them."""
        return self.replaced(tensor, self.altered_tensor(tensor, axis, index))

    def replaced(self, tensor: Tensor, new: Tensor) -> Any:
        return map_tensors(self.inputs, lambda other: new if other is tensor else other)

    def altered_tensor(self, tensor: Tensor, axis: int, index: int) -> Tensor:
        changed = tensor.detach().clone()
        part = changed.select(axis, index)
        if tensor.is_floating_point():
            low, high = tensor.min(), tensor.max()
            part.copy_(low + (high - low) * torch.rand_like(part) ** 2)
        else:
            # Another token that is in use. The lowest is often padding, whose place must not change.
            tokens = tensor.unique()
            following = torch.searchsorted(tokens, part.contiguous()) % (len(tokens) - 1) + 1
            part.copy_(torch.where(part == 0, part, tokens[following]))
        return changed


def site_of(part: Part, source: Source) -> Site | None:
    """Where it was set: by its owner's class, unless a script has replaced it."""
    value = getattr(part.owner, part.attribute, None)
    built = vars(value).get("_dgr_built") if isinstance(value, torch.nn.Module) else None
    is_replaced = built and not source.scope(built).endswith("__init__") and part.attribute in source.statement(built)
    return built if is_replaced else source.assignment(part.owner, part.attribute) or built


def parts_of(model: Model, parameter_name: str) -> list[Part]:
    """The attributes on a parameter's path that the project's code named, outermost first."""
    names, owner, parts = parameter_name.split("."), model, []
    for depth, name in enumerate(names):
        if not depth or not (type(owner).__module__.startswith("torch.") or name.isdigit()):
            parts.append(Part(".".join(names[: depth + 1]), owner, name))
        owner = getattr(owner, name, None)
    return parts


def widest_part(model: Model, parameter_name: str, affected: Collection[str]) -> Part:
    """The outermost attribute in which every trainable parameter is affected."""
    others = [name for name, p in model.named_parameters() if p.requires_grad and name not in affected]
    parts = parts_of(model, parameter_name)
    return next((part for part in parts if not any(name.startswith(f"{part.name}.") for name in others)), parts[-1])


def general(name: str) -> str:
    """One name for the same part of every repeated block."""
    return ".".join("*" if piece.isdigit() else piece for piece in name.split("."))


def difference(first: Tensor, second: Tensor) -> Tensor:
    """Zero where both are the same infinity or NaN."""
    return (first.float() - second.float()).abs().nan_to_num(0.0, 0.0, 0.0)


def leaks(first: Tensor, second: Tensor, axis: int, index: int) -> bool | None:
    """Whether a change meant for one slice of an output shows in the others. Nothing if it shows nowhere."""
    by_slice = difference(first, second).movedim(axis, 0).reshape(first.shape[axis], -1).amax(1)
    floor = ROUNDING * float(first.float().nan_to_num(0.0, 0.0, 0.0).abs().median())
    if float(by_slice.max()) <= floor:
        return None
    own = float(by_slice[index])
    by_slice[index] = 0
    return float(by_slice.max()) > max(LEAK * own, floor)


def _is_plain(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested


def _fresh(tensor: Tensor) -> Tensor:
    copy = tensor.detach().clone().requires_grad_(tensor.requires_grad)
    # Lengths are the one input that callers leave on the CPU.
    if copy.dim() > 1 or copy.is_floating_point():
        vars(copy)["_dgr_input"] = True
    return copy


def _is_data(tensor: Tensor) -> bool:
    if not tensor.numel() or tensor.is_complex() or tensor.dtype == torch.bool:
        return False
    return bool(tensor.isfinite().all()) and len(tensor.flatten()[:4096].unique()) > 2
