"""Tells a difference between two runs from rounding, and shows it."""

from __future__ import annotations

import contextlib
import math
import statistics
from collections.abc import Sequence

from dgr_runner.laws.arrays import Arrays, along, count, is_float
from dgr_runner.opaque import Tensor

SURELY_ROUNDING = 1e-4
# A difference counts if it is this share of the one that we caused; rounding stays far below.
LEAK = 1e-3
ROUNDING = 1e-5
SHOWN = 3
SAMPLED = 1001


def has_nan(array: Tensor) -> bool:
    return bool((array != array).any())


def is_spoilt(array: Tensor) -> bool:
    """Minus infinity is how a mask is applied."""
    return is_float(array) and not (array < math.inf).all()


def difference(arrays: Arrays, first: Tensor, second: Tensor) -> Tensor:
    """Zero where either is no number."""
    return abs(arrays.finite(arrays.make(first, first, "float32") - arrays.make(second, first, "float32")))


def gap(arrays: Arrays, first: Tensor, second: Tensor) -> float:
    """The largest difference, as a share of the largest value."""
    if not count(first):
        return 0.0
    if ((first != first) != (second != second)).any():
        return 1.0
    one, other = arrays.finite(first), arrays.finite(second)
    return float(abs(one - other).max()) / (max(float(abs(one).max()), float(abs(other).max())) or 1)


def leaks(arrays: Arrays, first: Tensor, second: Tensor, axis: int, index: int) -> bool | None:
    """Whether a change meant for one slice of an output shows in the others. Nothing if it shows nowhere."""
    moved = difference(arrays, first, second)
    sample = first.reshape(-1)[:: count(first) // SAMPLED | 1]
    floor = ROUNDING * statistics.median_low(abs(arrays.finite(sample)).tolist())
    if float(moved.max()) <= floor:
        return None
    own = float(moved[along(axis, index)].max())
    moved[along(axis, index)] = 0
    return bool(float(moved.max()) > max(LEAK * own, floor))


def both_runs(arrays: Arrays, labels: Sequence[str], first: Tensor, second: Tensor, name: str = "output") -> list[str]:
    """A few values of each, from where they differ most."""
    place, index = int(abs(arrays.finite(first, 1e9) - arrays.finite(second, 1e9)).argmax()), list[int]()
    for size in reversed(first.shape):
        place, position = divmod(place, int(size))
        index.insert(0, position)
    where = f"{name}{index}" if index else name
    rows = [each[tuple(index[:-1])].reshape(-1)[(index or [0])[-1] :][:SHOWN].tolist() for each in (first, second)]
    return [f"{label}: {where} is {', '.join(f'{v:.4g}' for v in row)}" for label, row in zip(labels, rows)]


def main_output(outputs: list[Tensor]) -> Tensor:
    """Nothing if none holds real numbers."""
    floats = [output for output in outputs if is_float(output) and count(output)]
    return next((output for output in floats if output.ndim), next(iter(floats), None))


def tolerating() -> contextlib.suppress:
    """For a call that only finds out whether the subject takes it."""
    return contextlib.suppress(Exception)
