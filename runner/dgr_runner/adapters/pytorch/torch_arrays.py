"""Tensors, as the laws see arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.tensors import has_values, map_tensors, tensors_in
from dgr_runner.laws.arrays import Arrays
from dgr_runner.opaque import Tensor


class _Torch:
    def within(self, value: object) -> list[Tensor]:
        return list(filter(has_values, tensors_in(value)))

    def map(self, value: object, change: Callable[[Tensor], Any]) -> Any:
        return map_tensors(value, change)

    def copy(self, array: Tensor) -> Tensor:
        return array.detach().clone()

    def finite(self, array: Tensor, nan: float = 0, infinity: float = 0) -> Tensor:
        return array.detach().float().nan_to_num(nan, infinity, -infinity)

    def make(self, values: object, like: Tensor, dtype: str = "") -> Tensor:
        return torch.as_tensor(values).detach().to(like.device, getattr(torch, dtype) if dtype else like.dtype)

    def concatenate(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        return torch.cat(list(arrays), axis)

    def normal(self, count: int) -> Tensor:
        return torch.randn(count, generator=torch.Generator().manual_seed(0), dtype=torch.float32, device="cpu")


TORCH: Arrays = _Torch()
