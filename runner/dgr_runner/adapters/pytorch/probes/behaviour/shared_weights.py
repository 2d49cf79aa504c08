"""Gives a model weights that depend only on their names.

They also wake layers that start at zero, behind which a broken law would hide.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

import torch

from dgr_runner.adapters.pytorch.torch_arrays import TORCH
from dgr_runner.laws import made_up
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import BuildCompared


def noise(name: str, shape: Sequence[int]) -> Tensor:
    return made_up.noise(TORCH, name, shape)


def shared_parameters(model: Model) -> dict[str, Tensor]:
    """A frozen table, or a frozen weight of the project's own making, may hold values that were computed."""
    layers = (part for part in model.modules() if type(part).__module__.startswith("torch."))
    drawn = {id(p) for layer in layers if not isinstance(layer, torch.nn.Embedding) for p in layer._parameters.values()}
    return {
        name: parameter
        for name, parameter in model.named_parameters()
        if not torch.nn.parameter.is_lazy(parameter) and (parameter.requires_grad or id(parameter) in drawn)
        if parameter.is_floating_point() and parameter.numel()
    }


def share_weights(model: Model, sources: Mapping[str, Sequence[BuildCompared]], prefix: str = "") -> None:
    """`sources` has the weights that stand for others of base's."""
    with torch.no_grad():
        for own_name, parameter in shared_parameters(model).items():
            parameter.copy_(made_up.weight(TORCH, prefix + own_name, parameter.shape, sources))


def nudge(weight: Tensor) -> None:
    weight.data = made_up.nudged(TORCH, weight.data)


@contextlib.contextmanager
def nudged(model: Model) -> Iterator[None]:
    """With the weights moved in their last digits, which shows how much of a result is rounding."""
    saved = [(parameter, parameter.data) for parameter in shared_parameters(model).values()]
    try:
        for parameter, _ in saved:
            nudge(parameter)
        yield
    finally:
        for parameter, data in saved:
            parameter.data = data


@contextlib.contextmanager
def calibrating(model: Model) -> Iterator[bool]:
    """A call in training mode now sets the running statistics; says whether there are any.

    With fresh ones, a deep network's output in eval mode hardly depends on its input.
    """
    norms = {part: part.momentum for part in model.modules() if isinstance(part, torch.nn.modules.batchnorm._BatchNorm)}
    try:
        for norm in norms:
            norm.momentum = 1.0
        yield bool(norms)
    finally:
        for norm, momentum in norms.items():
            norm.momentum = momentum
