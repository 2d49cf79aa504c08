"""Making, finding and copying tensors."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, Callable

import torch

from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import TensorInfo
from dgr_runner.recipes.config_files import Section

# Inside this, our own look at a tensor is not taken for one of the model's operations.
untraced = torch._C.DisableTorchFunction
_SCALARS = frozenset({int, float, bool, str, type(None)})


@contextlib.contextmanager
def traced() -> Iterator[None]:
    """Undoes `untraced`. The guard of torch 2.0 has no `with`: it holds for as long as it lives."""
    guard = torch._C._EnableTorchFunction()
    try:
        with guard if hasattr(guard, "__enter__") else contextlib.nullcontext():
            yield
    finally:
        del guard


def tensors_in(value: object, depth: int = 4) -> list[Tensor]:
    if type(value) in _SCALARS:  # most arguments of most operations
        return []
    if isinstance(value, torch.Tensor):
        return [value]
    if not depth:
        return []
    if isinstance(value, Mapping):
        value = list(value.values())
    elif isinstance(value, torch.distributions.Distribution) or (
        dataclasses.is_dataclass(value) and not isinstance(value, type)
    ):
        value = list(getattr(value, "__dict__", {}).values())
    if not isinstance(value, (list, tuple)):
        return []
    return [tensor for item in value[:512] for tensor in tensors_in(item, depth - 1)]


def has_values(tensor: object) -> bool:
    is_dense = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided and not tensor.is_nested
    return is_dense and not torch.nn.parameter.is_lazy(tensor) and not getattr(tensor, "is_meta", True)


def map_tensors(value: object, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if type(value) is dict:
        return {key: map_tensors(item, change) for key, item in value.items()}
    if isinstance(value, Section):
        return Section(map_tensors(dict(value), change))
    if isinstance(value, (list, tuple)) and not isinstance(value, torch.Size):
        items = [map_tensors(item, change) for item in value]
        if all(new is old for new, old in zip(items, value)):
            return value
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def shape_of(tensor: Tensor) -> list[int]:
    """Empty for a nested tensor and a lazy parameter, which have none."""
    try:
        return [int(size) for size in tensor.shape]
    except (RuntimeError, TypeError):
        return []


def describe(tensor: Tensor) -> TensorInfo:
    return {"shape": shape_of(tensor), "dtype": str(tensor.dtype).removeprefix("torch."), "device": tensor.device.type}


def with_batch(value: object, old: int, new: int) -> Any:
    def resize(tensor: Tensor) -> Any:
        tensor = tensor.detach()
        if tensor.dim() == 0 or tensor.shape[0] != old or not old or tensor.layout != torch.strided:
            return tensor.clone()
        return tensor[(torch.arange(new) % old).sort().values]

    return map_tensors(value, resize)


def set_mode(model: Model, training: bool) -> None:
    """Some models use the name `train` for their training loop."""
    code = getattr(model.train, "__code__", None)
    is_a_loop = code is not None and code.co_varnames[1 : code.co_argcount] not in ((), ("mode",))
    torch.nn.Module.train(model, training) if is_a_loop else model.train(training)
