"""Cuts whatever `fit` is given down to a first, small batch."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from dgr_runner.adapters.arrays.table import Arrays

LARGEST_SCAN = 20_000_000


def _leaves(value: object) -> list[Any]:
    if isinstance(value, (dict, list, tuple)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value[:64]) for leaf in _leaves(item)]
    return [] if value is None else [value]


def rows_in(value: object) -> int | None:
    """Nothing unless it holds only arrays or data frames, all of one length."""
    lengths = {next(iter(getattr(leaf, "shape", ())), None) for leaf in _leaves(value)}
    return lengths.pop() if len(lengths) == 1 else None


class FirstBatch:
    def __init__(self, arrays: Arrays, size: int, whole: bool) -> None:
        """With `whole`, a data set's batches keep their size."""
        self.size = size
        self._arrays = arrays
        self._whole = whole

    def of(self, data: list[Any]) -> list[Any]:
        """`data` is the inputs, labels and weights, or a single data set. What we cannot read stays as it is."""
        if rows := rows_in(data):
            return list(self._taken(data, self._telling_rows(data, rows)))
        source: Any = data[0] if len(data) == 1 else None
        if hasattr(source, "element_spec") and hasattr(source, "take"):
            return [type(source).from_tensors(self._shrunk(next(iter(source))))]
        if hasattr(source, "on_epoch_end"):
            return [_forever(self._shrunk(source[0]))]
        if isinstance(source, Iterator):
            return [_forever(self._shrunk(next(source)))]
        return data

    def _shrunk(self, batch: object) -> Any:
        rows = None if self._whole else rows_in(batch)
        return self._taken(batch, self._telling_rows(batch, rows)) if rows else batch

    def _telling_rows(self, data: object, rows: int) -> list[int]:
        """Those with the largest label and the largest token first, since a layer that is too narrow fails on them."""
        integers = [
            np.asarray(leaf).reshape(rows, -1)
            for leaf in _leaves(data)
            if isinstance(leaf, np.ndarray) and leaf.dtype.kind in "iu" and 0 < leaf.size < LARGEST_SCAN
        ]
        largest = [int(values.max(axis=1).argmax()) for values in integers]
        return list(dict.fromkeys([*largest, *range(min(rows, self.size))]))[: self.size]

    def _taken(self, value: Any, rows: list[int]) -> Any:
        if isinstance(value, dict):
            return {key: self._taken(item, rows) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return (tuple if isinstance(value, tuple) else list)(self._taken(item, rows) for item in value)
        if value is None or hasattr(value, "iloc"):
            return value if value is None else value.iloc[rows]
        taken = value[rows] if isinstance(value, np.ndarray) else value[: len(rows)]
        if self._arrays.is_array(taken):
            self._arrays.carry(value, taken)
        return taken


def _forever(batch: object) -> Iterator[Any]:
    yield from itertools.repeat(batch)
