"""What the laws need of an array library, beyond the indexing, arithmetic and `max` that all of them spell alike."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any, Callable, Protocol

from dgr_runner.opaque import Tensor

EPSILON = {"float64": 2.0**-52, "float16": 2.0**-10, "bfloat16": 2.0**-7}


class Arrays(Hashable, Protocol):
    def within(self, value: object) -> list[Tensor]:
        """The dense arrays with values, in a structure of any depth."""

    def map(self, value: object, change: Callable[[Tensor], Any]) -> Any: ...

    def copy(self, array: Tensor) -> Tensor: ...

    def finite(self, array: Tensor, nan: float = 0, infinity: float = 0) -> Tensor:
        """A copy in single precision, with these in place of what is no number."""

    def make(self, values: object, like: Tensor, dtype: str = "") -> Tensor:
        """From lists or an array. It lives where `like` does, and has its type unless another is named."""

    def concatenate(self, arrays: Sequence[Tensor], axis: int) -> Tensor: ...

    def normal(self, count: int) -> Tensor:
        """The same draws each time, in single precision."""


def is_array(arrays: Arrays, value: object) -> bool:
    return any(array is value for array in arrays.within(value)[:1])


def dtype_of(array: Tensor) -> str:
    return str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")


def is_float(array: Tensor) -> bool:
    return "float" in dtype_of(array)


def epsilon(array: Tensor) -> float:
    return EPSILON.get(dtype_of(array), 2.0**-23)


def count(array: Tensor) -> int:
    return int(math.prod(array.shape))


def along(axis: int, index: object) -> tuple[object, ...]:
    return (*[slice(None)] * axis, index)


def first(array: Tensor, axis: int, length: int) -> Tensor:
    return array[along(axis, slice(length))]


def rolled(array: Tensor, axis: int) -> Tensor:
    size = array.shape[axis]
    return array[along(axis, [size - 1, *range(size - 1)])]


def are_equal(one: Tensor, other: Tensor) -> bool:
    return bool(one.shape == other.shape and (one == other).all())
