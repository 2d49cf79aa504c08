"""Gives a model weights that depend only on their names.

They also wake layers that start at zero, behind which a broken law would hide.
"""

from __future__ import annotations

import contextlib
import functools
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence

import torch

from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import BuildCompared

POOL = 65_537  # a prime, so that the rows of a matrix do not repeat


@functools.cache
def _pool() -> Tensor:
    return torch.randn(POOL, generator=torch.Generator().manual_seed(0), dtype=torch.float32, device="cpu")


def noise(name: str, shape: Sequence[int]) -> Tensor:
    count, start = math.prod(shape), zlib.crc32(name.encode()) % POOL
    pool = _pool() if start + count <= POOL else _pool().repeat(math.ceil((start + count) / POOL))
    return pool[start : start + count].view(list(shape))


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
            name = prefix + own_name
            rows = [_rows(each) for each in sources.get(name, ())]
            parameter.copy_(torch.cat(rows).view(parameter.shape) if rows else _values(name, parameter.shape))


def _rows(source: BuildCompared) -> Tensor:
    return torch.atleast_1d(_values(source["name"], source["shape"]))[source["start"] : source["end"]]


def _values(name: str, shape: Sequence[int]) -> Tensor:
    if len(shape) > 1:
        return noise(name, shape) / math.sqrt(math.prod(shape[1:]))
    return 0.1 * noise(name, shape) + (0 if "bias" in name else 1)


def nudge(weight: Tensor) -> None:
    weight.data = weight.data * (1 + 2 * torch.finfo(weight.dtype).eps * noise("nudge", weight.shape).to(weight))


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
