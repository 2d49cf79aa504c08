"""Follows each axis of each tensor back to what set its size."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.opaque import Kwargs, Tensor
from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import Axes, argument, joined_axes, numbers_in, origins_in
from dgr_runner.provenance.misreading import ruled_axes
from dgr_runner.provenance.operations import divided_axes, einsum_axes, product_axes, swapped_axes
from dgr_runner.provenance.reshapes import reshaped_axes
from dgr_runner.provenance.sizes import Origin, Size, combined, origin_of

ADAPTIVE_POOLS = {"adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_max_pool2d"}
RESHAPES = {"view", "reshape", "flatten", "unflatten"}
REDUCTIONS = {"mean", "sum", "max", "min", "amax", "amin", "std", "var", "logsumexp", "select"}
PRODUCTS = {"matmul", "bmm", "mm", "__matmul__"}
RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
CONVOLUTION = re.compile(r"conv(_transpose)?\dd")


def axes_of(tensor: Tensor) -> Axes:
    shape = shape_of(tensor)
    known: Axes = vars(tensor).get("_dgr_axes", ())
    if [axis.value for axis in known] != shape:
        known = set_axes(tensor, [Origin("unknown", size) for size in shape])
    return known


def set_axes(tensor: Tensor, axes: Sequence[Origin]) -> Axes:
    tensor.__dict__["_dgr_axes"] = result = tuple(axes)
    return result


def requested_shape(op: str, args: Sequence[Any], kwargs: Kwargs) -> list[int]:
    """The sizes given to `view` or `reshape`."""
    return list(numbers_in((args[1:], kwargs.get("shape"), kwargs.get("size")))) if op in ("view", "reshape") else []


def follow(
    op: str, args: Sequence[Any], kwargs: Kwargs, operands: list[Tensor], output: Tensor, site: Site | None
) -> None:
    shape = shape_of(output)
    sources = [axes_of(operand) for operand in operands[:32]]
    sizes = origins_in((tuple(args), tuple(kwargs.values())))
    set_axes(
        output, ruled_axes(lambda: _by_rule(op, args, kwargs, sources, shape, site), op, sources, sizes, shape, site)
    )


def _by_rule(
    op: str, args: Sequence[Any], kwargs: Kwargs, sources: list[Axes], shape: list[int], site: Site | None
) -> Sequence[Origin | None]:
    """The axes of operations in which equal sizes would mislead."""
    if not sources:
        return [
            number.origin if isinstance(number, Size) else None for number in numbers_in((args, kwargs.get("size")))
        ]
    data = sources[0]
    if op == "linear":
        return (*data[:-1], sources[1][0])
    if op == "embedding":
        return (*data, sources[1][1])
    if op in PRODUCTS:
        return product_axes(data, sources[1], len(shape))
    if CONVOLUTION.fullmatch(op):
        weight = sources[1]
        settings = origins_in(tuple(args[3:6]))
        spatial = [
            axis if axis.value == size else Origin("derived", size, (axis, kernel, *settings), op, site)
            for axis, kernel, size in zip(data[2:], weight[2:], shape[2:])
        ]
        return (data[0], weight[1 if "transpose" in op else 0], *spatial)
    if op in ADAPTIVE_POOLS:
        given = origins_in((tuple(args), tuple(kwargs.values())))
        return [None, None, *(next((o for o in given if o.value == n), Origin("constant", n)) for n in shape[2:])]
    if op in RESHAPES:
        return reshaped_axes(data, requested_shape(op, args, kwargs), shape, site)
    if op in REDUCTIONS and len(shape) < len(data):
        gone = {axis % len(data) for axis in numbers_in((args[1:2], kwargs.get("dim"), kwargs.get("axis")))}
        return [axis for index, axis in enumerate(data) if index not in gone]
    if op == "__getitem__" and len(shape) < len(data):
        parts = args[1] if isinstance(args[1], tuple) else (args[1],)
        if all(isinstance(part, (int, slice)) for part in parts):
            return [axis for index, axis in enumerate(data) if index >= len(parts) or isinstance(parts[index], slice)]
    if op in ("transpose", "swapaxes"):
        return swapped_axes(data, *numbers_in((args[1:], tuple(kwargs.values()))))
    if op == "permute":
        return [data[axis] for axis in numbers_in((args[1:], kwargs.get("dims")))]
    if op in ("cat", "concat", "concatenate"):
        along = argument(args, kwargs, 1, "dim", kwargs.get("axis", 0))
        return joined_axes(op, sources, along, shape[along], site)
    if op in ("chunk", "glu"):
        count = Origin("constant", 2) if op == "glu" else origin_of(argument(args, kwargs, 1, "chunks"))
        return divided_axes(op, data, count, shape, site)
    if op == "einsum":
        return einsum_axes(args[0], sources, len(shape))
    if op in RECURRENT:
        return _recurrent(op, sources, shape, site)
    return []


def _recurrent(op: str, sources: list[Axes], shape: list[int], site: Site | None) -> Sequence[Origin | None]:
    state = next(source for source in sources[1:] if len(source) == 3)
    if [axis.value for axis in state] == shape:
        return state
    directions = [Origin("constant", 2, label="two directions", site=site)] * (shape[-1] == 2 * state[-1].value)
    width = combined("*", math.prod(part.value for part in [*directions, state[-1]]), [*directions, state[-1]])
    return (*sources[0][:-1], width)
