"""Follows each axis of each tensor back to what set its size."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.protocol import Site
from dgr_runner.provenance.reshapes import reshaped_axes
from dgr_runner.provenance.sizes import Origin, Size, combined, origin_of

Axes = tuple[Origin, ...]
RESHAPES = {"view", "reshape", "flatten", "unflatten"}
PRODUCTS = {"matmul", "bmm", "mm", "__matmul__"}
RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
CONVOLUTION = re.compile(r"conv(_transpose)?\dd")


def axes_of(tensor: Any) -> Axes:
    shape = shape_of(tensor)
    known: Axes = vars(tensor).get("_dgr_axes", ())
    if [axis.value for axis in known] != shape:
        known = set_axes(tensor, [Origin("unknown", size) for size in shape])
    return known


def set_axes(tensor: Any, axes: Sequence[Origin]) -> Axes:
    vars(tensor)["_dgr_axes"] = result = tuple(axes)
    return result


def argument(args: Sequence[Any], kwargs: dict[str, Any], index: int, name: str, default: Any = None) -> Any:
    return args[index] if index < len(args) else kwargs.get(name, default)


def numbers_in(value: Any) -> Iterator[int]:
    if isinstance(value, int) and not isinstance(value, bool):
        yield value
    elif isinstance(value, slice):
        yield from numbers_in((value.start, value.stop, value.step))
    elif isinstance(value, (list, tuple)):
        for item in value[:16]:
            yield from numbers_in(item)


def requested_shape(op: str, args: Sequence[Any], kwargs: dict[str, Any]) -> list[int]:
    """The sizes given to `view` or `reshape`."""
    return list(numbers_in((args[1:], kwargs.get("shape"), kwargs.get("size")))) if op in ("view", "reshape") else []


def follow(
    op: str, args: Sequence[Any], kwargs: dict[str, Any], operands: list[Any], output: Any, site: Site | None
) -> None:
    shape = shape_of(output)
    sources = [axes_of(operand) for operand in operands[:32]]
    sizes = [n.origin for n in numbers_in((tuple(args), tuple(kwargs.values()))) if isinstance(n, Size)]
    try:
        exact = _by_rule(op, args, kwargs, sources, shape, site)
    except (IndexError, TypeError):
        exact = []
    if len(exact) != len(shape):
        exact = [None] * len(shape)
    first = sources[0] if sources else ()
    unused = list(first) if len(first) != len(shape) else []
    axes = []
    for index, (size, ruled) in enumerate(zip(shape, exact)):
        if ruled and ruled.value == size:
            axes.append(ruled)
            continue
        aligned = [source[index - len(shape)] for source in sources if len(source) >= len(shape) - index]
        in_order = next((axis for axis in unused if axis.value == size), None)
        unused = unused[unused.index(in_order) + 1 :] if in_order else unused
        same = [axis for axis in [in_order, *aligned, *sizes] if axis and axis.value == size]
        if op in ("adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_max_pool2d") and index > 1:
            same = [axis for axis in sizes if axis.value == size] or [Origin("constant", size)]
        elif not same and len(first) != len(shape):
            same = [axis for source in sources for axis in source if axis.value == size]
        parents = (*(aligned[:1] if len(first) == len(shape) else first), *sizes)
        axes.append(same[0] if same else Origin("derived" if parents else "unknown", size, parents, op, site))
    set_axes(output, axes)


def _by_rule(
    op: str, args: Sequence[Any], kwargs: dict[str, Any], sources: list[Axes], shape: list[int], site: Site | None
) -> Sequence[Origin | None]:
    """The axes of operations in which equal sizes would mislead."""
    data = sources[0]
    if op == "linear":
        return (*data[:-1], sources[1][0])
    if op == "embedding":
        return (*data, sources[1][1])
    if op in PRODUCTS:
        return (*[None] * (len(shape) - 2), data[-2], sources[1][-1])
    if CONVOLUTION.fullmatch(op):
        weight = sources[1]
        settings = tuple(n.origin for n in numbers_in(tuple(args[3:6])) if isinstance(n, Size))
        spatial = [
            axis if axis.value == size else Origin("derived", size, (axis, kernel, *settings), op, site)
            for axis, kernel, size in zip(data[2:], weight[2:], shape[2:])
        ]
        return (data[0], weight[1 if "transpose" in op else 0], *spatial)
    if op in RESHAPES:
        return reshaped_axes(data, requested_shape(op, args, kwargs), shape, site)
    if op in ("transpose", "swapaxes"):
        order = list(data)
        first, second = numbers_in((args[1:], tuple(kwargs.values())))
        order[first], order[second] = order[second], order[first]
        return order
    if op == "permute":
        return [data[axis] for axis in numbers_in((args[1:], kwargs.get("dims")))]
    if op in ("cat", "concat", "concatenate"):
        along = argument(args, kwargs, 1, "dim", kwargs.get("axis", 0))
        order = list(data)
        order[along] = Origin("+", shape[along], tuple(source[along] for source in sources if source), op, site)
        return order
    if op in ("chunk", "glu"):
        parts = Origin("constant", 2) if op == "glu" else origin_of(argument(args, kwargs, 1, "chunks"))
        return [a if a.value == size else Origin("//", size, (a, parts), op, site) for a, size in zip(data, shape)]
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
