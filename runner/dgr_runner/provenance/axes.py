"""How the axes of a result follow from those of its operands, in any framework."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dgr_runner.opaque import Kwargs
from dgr_runner.protocol import Site
from dgr_runner.provenance.sizes import Disagreement, Origin, Size

Axes = tuple[Origin, ...]


def argument(args: Sequence[Any], kwargs: Kwargs, index: int, name: str, default: object = None) -> Any:
    return args[index] if index < len(args) else kwargs.get(name, default)


def numbers_in(value: object) -> Iterator[int]:
    if isinstance(value, int) and not isinstance(value, bool):
        yield value
    elif isinstance(value, slice):
        yield from numbers_in((value.start, value.stop, value.step))
    elif isinstance(value, (list, tuple)):
        for item in value[:16]:
            yield from numbers_in(item)


def origins_in(value: object) -> list[Origin]:
    return [number.origin for number in numbers_in(value) if isinstance(number, Size)]


def inherited_axes(
    op: str,
    sources: Sequence[Axes],
    sizes: Sequence[Origin],
    exact: Sequence[Origin | None],
    shape: Sequence[int],
    site: Site | None,
) -> list[Origin]:
    """Each axis is the one that a rule named in `exact`, else an equal one of the operands or of `sizes`."""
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
        if not same and len(first) != len(shape):
            same = [axis for source in sources for axis in source if axis.value == size]
        parents = (*(aligned[:1] if len(first) == len(shape) else first), *sizes)
        axes.append(same[0] if same else Origin("derived" if parents else "unknown", size, parents, op, site))
    return axes


def joined_axes(op: str, sources: Sequence[Axes], along: int, size: int, site: Site | None) -> list[Origin]:
    axes = list(sources[0])
    axes[along] = Origin("+", size, tuple(source[along] for source in sources if source), op, site)
    return axes


def first_unequal(pairs: Iterable[tuple[Origin, Origin]]) -> Disagreement | None:
    return next((Disagreement(want, have) for want, have in pairs if want.value != have.value), None)


def join_disagreement(sources: Sequence[Axes], along: int) -> Disagreement | None:
    data = sources[0]
    others = [axis for axis in range(len(data)) if axis != along % len(data)]
    return first_unequal((s[axis], data[axis]) for s in sources[1:] if len(s) == len(data) for axis in others)


def quoted_disagreement(sources: Sequence[Axes], message: str) -> Disagreement | None:
    """Most failures that no rule covers are of broadcasting, and quote both sizes."""
    quoted = set(map(int, re.findall(r"\d+", message)))
    pairs = [(want, have) for other in sources[1:] for want, have in zip(other[::-1], sources[0][::-1])]
    named = [(want, have) for want, have in pairs if {want.value, have.value} <= quoted]
    return first_unequal(pair for pair in named if 1 not in (pair[0].value, pair[1].value)) or first_unequal(named)


def input_axes(name: str, known: Axes) -> list[Origin]:
    return [
        Origin("input", axis.value, (axis,) * (axis.kind != "unknown"), f"{name}:{index}")
        for index, axis in enumerate(known)
    ]


def named_inputs(args: Sequence[Any], kwargs: Kwargs) -> list[tuple[str, Any]]:
    return [*((f"input{index}", value) for index, value in enumerate(args)), *kwargs.items()]
