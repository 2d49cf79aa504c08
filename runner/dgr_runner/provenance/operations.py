"""What the operations that every framework has do to axes, and which two sizes they cannot reconcile."""

from __future__ import annotations

from collections.abc import Sequence

from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import Axes, first_unequal
from dgr_runner.provenance.sizes import Disagreement, Origin


def ending_in(last: Sequence[Origin], rank: int) -> list[Origin | None]:
    return [*[None] * (rank - len(last)), *last]


def product_axes(left: Axes, right: Axes, rank: int) -> list[Origin | None]:
    return ending_in([*left[:-1], *right[-1:]] if len(right) > 1 else left[:-1], rank)


def product_disagreement(left: Axes, right: Axes, weight_leads: bool = False) -> Disagreement | None:
    """The weight sets what is expected. It leads in `w @ x`."""
    inner = right[-2 if len(right) > 1 else 0]
    pair = (left[-1], inner) if weight_leads else (inner, left[-1])
    return first_unequal([pair, *zip(right[-3::-1], left[-3::-1])])


def swapped_axes(data: Axes, first: int, second: int) -> list[Origin]:
    axes = list(data)
    axes[first], axes[second] = data[second], data[first]
    return axes


def divided_axes(op: str, data: Axes, parts: Origin, shape: Sequence[int], site: Site | None) -> list[Origin]:
    return [
        axis if axis.value == size else Origin("//", size, (axis, parts), op, site) for axis, size in zip(data, shape)
    ]


def einsum_axes(equation: str, sources: Sequence[Axes], rank: int) -> list[Origin | None]:
    named = _by_letter(equation, sources)
    return ending_in([named[letter][0] for letter in _terms(equation.partition("->")[2])[0].split(".")[-1]], rank)


def einsum_disagreement(equation: str, sources: Sequence[Axes]) -> Disagreement | None:
    pairs = ((other, axes[0]) for axes in _by_letter(equation, sources).values() for other in axes[1:])
    return first_unequal(pair for pair in pairs if 1 not in (pair[0].value, pair[1].value))


def _terms(side: str) -> list[str]:
    return side.replace(" ", "").split(",")


def _by_letter(equation: str, sources: Sequence[Axes]) -> dict[str, list[Origin]]:
    named: dict[str, list[Origin]] = {}
    for term, source in zip(_terms(equation.partition("->")[0]), sources):
        letters = term.split(".")[-1]
        for letter, axis in zip(letters, source if letters == term else source[len(source) - len(letters) :]):
            named.setdefault(letter, []).append(axis)
    return named
