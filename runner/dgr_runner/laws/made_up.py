"""Values that depend only on a name, and so are the same on base and head."""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Mapping, Sequence

from dgr_runner.laws.arrays import Arrays, along, epsilon, is_float
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import BuildCompared

POOL = 65_537  # a prime, so that the rows of a matrix do not repeat
Sources = Mapping[str, Sequence[BuildCompared]]


@functools.cache
def _pool(arrays: Arrays) -> Tensor:
    return arrays.normal(POOL)


def noise(arrays: Arrays, name: str, shape: Sequence[int]) -> Tensor:
    count, start, pool = math.prod(shape), zlib.crc32(name.encode()) % POOL, _pool(arrays)
    if start + count > POOL:
        pool = arrays.concatenate([pool] * math.ceil((start + count) / POOL), 0)
    return pool[start : start + count].reshape(list(shape))


def weight(arrays: Arrays, name: str, shape: Sequence[int], sources: Sources) -> Tensor:
    """With its outputs along the first axis. `sources` has the weights that stand for others of base's."""
    rows = [
        _values(arrays, each["name"], each["shape"] or [1])[each["start"] : each["end"]]
        for each in sources.get(name, ())
    ]
    return arrays.concatenate(rows, 0).reshape(list(shape)) if rows else _values(arrays, name, shape)


def _values(arrays: Arrays, name: str, shape: Sequence[int]) -> Tensor:
    if len(shape) > 1:
        return noise(arrays, name, shape) / math.sqrt(math.prod(shape[1:]))
    return 0.1 * noise(arrays, name, shape) + (0 if "bias" in name else 1)


def nudged(arrays: Arrays, array: Tensor) -> Tensor:
    """Moved in its last digits."""
    return array * (1 + 2 * epsilon(array) * arrays.make(noise(arrays, "nudge", array.shape), array))


def altered(arrays: Arrays, data: Tensor, axis: int, index: int) -> Tensor:
    """With other values in one slice."""
    changed, place = arrays.copy(data), along(axis, index)
    part = changed[place]
    if is_float(data):
        low, high = float(changed.min()), float(changed.max())
        squares = noise(arrays, f"slice {index}", part.shape) ** 2
        changed[place] = arrays.make(low + (high - low) * squares / (1 + squares), data)
    else:
        # Another token that is in use. The lowest is often padding, whose place must not change.
        tokens = sorted(set(data.reshape(-1).tolist()))
        following = {token: token and tokens[at % (len(tokens) - 1) + 1] for at, token in enumerate(tokens)}
        values = [following[token] for token in part.reshape(-1).tolist()]
        changed[place] = arrays.make(values, data).reshape(part.shape)
    return changed
