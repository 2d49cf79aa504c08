"""Finds arrays in nested values, and keeps what we know of each beside it, since most take no attributes."""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site, TensorInfo
from dgr_runner.provenance.axes import Axes
from dgr_runner.provenance.sizes import Origin
from dgr_runner.recipes.guesses import BATCH

UNKNOWN = -1


@dataclasses.dataclass
class Maker:
    """The step that made an array."""

    kind: str
    site: Site | None


@dataclasses.dataclass
class _Entry:
    reference: object
    axes: Axes
    from_model: bool = False
    maker: Maker | None = None


class Arrays:
    def __init__(self, kinds: tuple[type, ...], unwrap: Callable[[Any], Any] = lambda value: value) -> None:
        """`unwrap` gives the array inside a variable."""
        self._kinds = kinds
        self._unwrap = unwrap
        self._entries: dict[int, _Entry] = {}
        # Library code hands back arrays that we never saw made. They take after the latest of their shape.
        self._by_shape: dict[tuple[int, ...], Axes] = {}
        self._by_row: dict[tuple[int, ...], Axes] = {}

    def is_array(self, value: object) -> bool:
        return isinstance(value, self._kinds)

    def within(self, value: object, depth: int = 5) -> list[Tensor]:
        value = self._unwrap(value)
        if self.is_array(value):
            return [value]
        if isinstance(value, Mapping):
            value = list(value.values())
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = [item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")]
        if not depth or not isinstance(value, (list, tuple)):
            return []
        return [array for item in value[:512] for array in self.within(item, depth - 1)]

    def map(self, value: object, change: Callable[[Any], Any]) -> Any:
        if self.is_array(value):
            return change(value)
        if isinstance(value, dict) and self.within(value):
            return {key: self.map(item, change) for key, item in value.items()}
        if isinstance(value, (list, tuple)) and self.within(value):
            items = [self.map(item, change) for item in value]
            return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
        return value

    def describe(self, array: Tensor) -> TensorInfo:
        dtype = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
        return {"shape": shape_of(array), "dtype": dtype, "device": "cpu"}

    def axes(self, array: Tensor) -> Axes:
        return self._entry(array).axes

    def set_axes(
        self, array: Tensor, axes: Sequence[Origin], from_model: bool = False, maker: Maker | None = None
    ) -> None:
        shape = tuple(axis.value for axis in axes)
        maker, entry = maker or self.maker(array), self._remember(array, tuple(axes))
        entry.from_model, entry.maker = from_model, maker
        self._by_shape[shape], self._by_row[shape[1:]] = tuple(axes), tuple(axes[1:])

    def from_model(self, array: Tensor) -> bool:
        """Whether a model made it or was given it."""
        return id(array) in self._entries and self._entries[id(array)].from_model

    def maker(self, array: Tensor) -> Maker | None:
        return self._entries[id(array)].maker if id(array) in self._entries else None

    def carry(self, source: object, target: object) -> None:
        """`target` is `source` as seen elsewhere, perhaps with an axis more or less, or with fewer rows."""
        unused, axes = list(self.axes(source)), []
        for size in shape_of(target)[::-1]:
            found = next((at for at in range(len(unused) - 1, -1, -1) if unused[at].value == size), None)
            axes.append(Origin("unknown", size) if found is None else unused[found])
            unused = unused if found is None else unused[:found]
        if target is not source:
            self.set_axes(target, axes[::-1], self.from_model(source), self.maker(source))

    def _entry(self, array: Tensor) -> _Entry:
        shape = tuple(shape_of(array))
        entry = self._entries.get(id(array))
        if entry and tuple(axis.value for axis in entry.axes) == shape:
            return entry
        axes = self._by_shape.get(shape) or self._by_row.get(shape)
        if not axes and (row := self._by_row.get(shape[1:])):
            axes = (Origin("unknown", shape[0]), *row)
        return self._remember(array, axes or tuple(Origin("unknown", size) for size in shape))

    def _remember(self, array: Tensor, axes: Axes) -> _Entry:
        key = id(array)
        try:
            reference = weakref.ref(array, lambda _: self._entries.pop(key, None))
        except TypeError:
            reference = array  # keeps its id from being used again
        entry = self._entries[key] = _Entry(reference, axes)
        return entry


def shape_of(array: Tensor) -> list[int]:
    """An open batch axis counts as the usual batch, so that a symbolic call reads like a real one."""
    try:
        return [(UNKNOWN if axis else BATCH) if size is None else int(size) for axis, size in enumerate(array.shape)]
    except (TypeError, ValueError):
        return []
