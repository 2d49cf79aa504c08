"""Making, finding and copying tensors."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, Callable

import torch

from dgr_runner.protocol import TensorInfo, Value
from dgr_runner.recipes.config_files import Section

# Inside this, our own look at a tensor is not taken for one of the model's operations.
untraced = torch._C.DisableTorchFunction
_SCALARS = frozenset({int, float, bool, str, type(None)})


def tensors_in(value: Any, depth: int = 4) -> list[Any]:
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


def map_tensors(value: Any, change: Callable[[Any], Any]) -> Any:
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


def shape_of(tensor: Any) -> list[int]:
    """Empty for a nested tensor and a lazy parameter, which have none."""
    try:
        return [int(size) for size in tensor.shape]
    except (RuntimeError, TypeError):
        return []


def describe(tensor: Any) -> TensorInfo:
    return {"shape": shape_of(tensor), "dtype": str(tensor.dtype).removeprefix("torch."), "device": tensor.device.type}


def make_tensor(recipe: Value) -> Any:
    shape, fill = recipe["shape"], recipe.get("fill")
    dtype = getattr(torch, recipe.get("dtype", "float32"))
    if fill == "lengths":
        return (recipe["high"] - torch.arange(shape[0])).clamp(min=1)
    if fill == "grid":
        return torch.tensor([[1, recipe["high"], recipe["high"]]])
    if fill == "boxes":
        return torch.rand(shape) * 8 + torch.tensor([0, 0, 16, 16])
    if fill == "causal":
        return torch.ones(shape).tril().to(dtype)
    if fill:
        # Real padding: a mask of all ones takes shortcuts past the code that applies it.
        kept = torch.ones(shape, dtype=torch.bool)
        kept[1:, ..., max(1, shape[-1] - 2) :] = False
        return (~kept if fill == "padding" else kept).to(dtype)
    if dtype.is_floating_point or dtype.is_complex:
        return torch.rand(shape, dtype=dtype)
    high = recipe.get("high", 2)
    return torch.randint(1 if high > 2 else 0, high, shape).to(dtype)  # token 0 is often padding


def with_batch(value: Any, old: int, new: int) -> Any:
    def resize(tensor: Any) -> Any:
        tensor = tensor.detach()
        if tensor.dim() == 0 or tensor.shape[0] != old or not old or tensor.layout != torch.strided:
            return tensor.clone()
        return tensor[(torch.arange(new) % old).sort().values]

    return map_tensors(value, resize)


def set_mode(model: Any, training: bool) -> None:
    """Some models use the name `train` for their training loop."""
    code = getattr(model.train, "__code__", None)
    is_a_loop = code is not None and code.co_varnames[1 : code.co_argcount] not in ((), ("mode",))
    torch.nn.Module.train(model, training) if is_a_loop else model.train(training)
