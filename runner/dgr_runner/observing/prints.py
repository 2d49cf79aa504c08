"""A few numbers that stand for an array of any library, a number or a string."""

from __future__ import annotations

import functools
import math
import operator
import random
import zlib
from typing import Any

from dgr_runner.protocol import Print

PROJECTIONS = 3
WIDTH = 509  # a prime, so that the rows of an array do not fall on each other
MASKED = 1e9
KINDS = ("float", "int", "bool", "complex")


def is_array(value: object) -> bool:
    is_dense = "sparse" not in str(getattr(value, "layout", "")) and not getattr(value, "is_meta", False)
    return is_dense and hasattr(value, "shape") and any(kind in str(getattr(value, "dtype", "")) for kind in KINDS)


@functools.cache
def _directions() -> list[list[float]]:
    draws = random.Random(0)
    return [[draws.gauss(0, 1) for _ in range(WIDTH)] for _ in range(PROJECTIONS)]


def _tame(value: complex) -> float:
    """Masked scores count as one value, however they were written, and must not drown the others."""
    number = value.real + value.imag / 3
    return 7.0 if math.isnan(number) else math.copysign(5, number) if abs(number) >= MASKED else number


def print_of(value: Any) -> Print:
    if not is_array(value):
        count, values = 1, [zlib.crc32(value.encode(errors="replace")) % 997 if isinstance(value, str) else value]
    else:
        flat = (value if hasattr(value, "reshape") else value.numpy()).reshape(-1)
        count, rows = len(flat), len(flat) // WIDTH
        # Python is too slow to read a large one number by number.
        folded = flat[: rows * WIDTH].reshape(rows, WIDTH).sum(0).tolist() if rows > 64 else []
        values = [*folded, *flat[rows * WIDTH if folded else 0 :].tolist()]
    numbers = list(map(_tame, values))
    sums = [math.fsum(numbers[start::WIDTH]) for start in range(min(WIDTH, len(numbers)))]
    projections = [math.fsum(map(operator.mul, sums, direction)) for direction in _directions()]
    return {"count": count, "norm": math.hypot(*numbers), "projections": projections}
