"""NumPy's arrays, as the laws see arrays. Those of JAX and TensorFlow cannot be written to, so they are converted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable

import numpy as np

from dgr_runner.laws.arrays import Arrays
from dgr_runner.opaque import Tensor


def _mapped(value: object, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [_mapped(item, change) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return change(value)


def _converted(value: Any) -> Any:
    if isinstance(value, type) or not (hasattr(value, "shape") and hasattr(value, "__array__")):
        return value
    try:
        return np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, NotImplementedError):  # a random key, or one that is only being traced
        return value


def as_numpy(value: object) -> Any:
    """The same structure, with a copy of each array that has values."""
    return _mapped(value, _converted)


class _NumPy:
    def within(self, value: object) -> list[Tensor]:
        leaves: list[object] = []
        _mapped(value, leaves.append)
        return [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]

    def map(self, value: object, change: Callable[[Tensor], Any]) -> Any:
        return _mapped(value, lambda leaf: change(leaf) if isinstance(leaf, np.ndarray) else leaf)

    def copy(self, array: Tensor) -> Tensor:
        return array.copy()

    def finite(self, array: Tensor, nan: float = 0, infinity: float = 0) -> Tensor:
        return np.nan_to_num(np.asarray(array, "float32"), nan=nan, posinf=infinity, neginf=-infinity)

    def make(self, values: object, like: Tensor, dtype: str = "") -> Tensor:
        return np.asarray(values, dtype or like.dtype)

    def concatenate(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        return np.concatenate(list(arrays), axis)

    def normal(self, count: int) -> Tensor:
        return np.random.RandomState(0).randn(count).astype("float32")


NUMPY: Arrays = _NumPy()
