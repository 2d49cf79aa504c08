"""What NumPy-like operations do to axes, and which two sizes they could not reconcile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dgr_runner.adapters.arrays.messages import ARRAYS
from dgr_runner.errors.table import Sign
from dgr_runner.opaque import Kwargs
from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import (
    Axes,
    argument,
    first_unequal,
    join_disagreement,
    joined_axes,
    numbers_in,
    origins_in,
)
from dgr_runner.provenance.misreading import ruled_axes, ruled_disagreement
from dgr_runner.provenance.operations import (
    divided_axes,
    einsum_axes,
    einsum_disagreement,
    product_axes,
    product_disagreement,
    swapped_axes,
)
from dgr_runner.provenance.reshapes import product, reshape_disagreement, reshaped_axes
from dgr_runner.provenance.sizes import Disagreement, Origin, origin_of

PRODUCTS = {"matmul", "dot"}
JOINS = {"concatenate": 0, "concat": 0, "hstack": -1, "vstack": 0}  # with the axis that each takes by default


@dataclass
class Operation:
    name: str
    args: Sequence[Any]
    kwargs: Kwargs
    sources: list[Axes]  # the axes of each array among the arguments
    site: Site | None
    weight_leads: bool = False  # as in `w @ x`

    def axes(self, shape: list[int]) -> list[Origin]:
        settings = {name: value for name, value in self.kwargs.items() if "axis" not in name and "axes" not in name}
        sizes = origins_in((tuple(self.args), tuple(settings.values())))
        return ruled_axes(lambda: self._exact_axes(shape), self.name, self.sources, sizes, shape, self.site)

    def disagreement(self, error: BaseException) -> Disagreement | None:
        if not self.sources or ARRAYS.shows(error, Sign.NOT_ABOUT_SIZES):
            return None
        return ruled_disagreement(self._by_rule, self.sources, str(error))

    def _exact_axes(self, shape: list[int]) -> Sequence[Origin | None]:
        """The axes of operations in which equal sizes would mislead."""
        name, sources = self.name, self.sources
        if name == "reshape":
            return reshaped_axes(sources[0], self._requested(), shape, self.site)
        for value in (*self.args, *self.kwargs.values()):
            is_shape = isinstance(value, (list, tuple)) and name not in ("transpose", "tile")
            if is_shape and [int(number) for number in numbers_in(value)] == shape:
                return [origin_of(number) for number in numbers_in(value)]
        data = sources[0]
        if name in PRODUCTS:
            return product_axes(data, sources[1], len(shape))
        if name == "einsum":
            return einsum_axes(self.args[0], sources, len(shape))
        if name in JOINS:
            return joined_axes(name, sources, self._along(), shape[self._along()], self.site)
        if name in ("transpose", "T", "permute"):
            order = list(numbers_in((self.args[1:], self.kwargs.get("axes"), self.kwargs.get("perm"))))
            return [data[axis] for axis in order] if order else data[::-1]
        if name == "swapaxes":
            return swapped_axes(data, *numbers_in((self.args[1:], tuple(self.kwargs.values()))))
        if name == "split" and isinstance(parts := self._parts(), int):
            return divided_axes(name, data, origin_of(parts), shape, self.site)
        if name == "getitem" and len(sources) == 2:
            return (*sources[1], *data[1:])
        return []

    def _by_rule(self) -> Disagreement | None:
        name, sources, data = self.name, self.sources, self.sources[0]
        if name in PRODUCTS:
            return product_disagreement(data, sources[1], self.weight_leads)
        if name == "einsum":
            return einsum_disagreement(self.args[0], sources)
        if name == "reshape":
            return reshape_disagreement(data, self._requested(), self.site)
        if name in JOINS:
            return join_disagreement(sources, self._along())
        if name == "split" and isinstance(parts := self._parts(), int):
            return Disagreement(origin_of(parts), data[argument(self.args, self.kwargs, 2, "axis", 0)], "divides")
        if name == "broadcast_to":
            wanted = [origin_of(size) for size in self._requested()]
            return first_unequal(pair for pair in zip(wanted[::-1], data[::-1]) if pair[1].value != 1)
        if name == "rearrange" and (factors := [origin_of(size) for size in numbers_in(tuple(self.kwargs.values()))]):
            stuck = (axis for axis in data[:0:-1] if all(axis.value % factor.value for factor in factors))
            return next((Disagreement(product(factors[:1], self.site), axis, "divides") for axis in stuck), None)
        return None

    def _requested(self) -> list[int]:
        given = [*self.args[1:], self.kwargs.get("shape"), self.kwargs.get("newshape")]
        sizes = next((value for value in given if isinstance(value, (list, tuple))), self.args[1:])
        # A batch size that is only known when the graph runs is not an integer.
        return [size if isinstance(size, int) else self._run_time_size(at) for at, size in enumerate(sizes)]

    def _run_time_size(self, axis: int) -> int:
        return -1 if axis else self.sources[0][0].value

    def _along(self) -> int:
        return int(argument(self.args, self.kwargs, 1, "axis", JOINS[self.name]))

    def _parts(self) -> Any:
        return argument(self.args, self.kwargs, 1, "indices_or_sections", self.kwargs.get("num_or_size_splits"))
