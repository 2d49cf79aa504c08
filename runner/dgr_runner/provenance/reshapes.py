"""What a reshape does to axes, in any framework."""

from __future__ import annotations

import math
from collections.abc import Sequence

from dgr_runner.protocol import Site
from dgr_runner.provenance.sizes import Disagreement, Origin, Size, origin_of

MERGED = "merged axes"


def product(parts: Sequence[Origin], site: Site | None, label: str = "") -> Origin:
    if len(parts) == 1:
        return parts[0]
    return Origin("*", math.prod(part.value for part in parts), tuple(parts), label, site)


def reshaped_axes(source: Sequence[Origin], requested: list[int], shape: list[int], site: Site | None) -> list[Origin]:
    """`requested` holds the sizes as they were written, -1 included, if there were any."""
    before = [math.prod(axis.value for axis in source[:count]) for count in range(len(source) + 1)]
    written = requested if len(requested) == len(shape) else [-1] * len(shape)
    axes = []
    for index, (size, asked) in enumerate(zip(shape, written)):
        start = math.prod(shape[:index])
        aligned = size > 1 and start in before and start * size in before
        run = (
            [a for a, at in zip(source, before) if start <= at < start * size and (a.value > 1 or at > 1)]
            if aligned
            else []
        )
        if len(run) == 1 and (not isinstance(asked, Size) or index == 0):
            axes.append(run[0])
        elif isinstance(asked, Size):
            axes.append(asked.origin)
        elif run:
            axes.append(product(run, site, MERGED))
        elif asked == -1 and written.count(-1) == 1:
            rest = product([origin_of(other) for other in written if other != -1], site)
            axes.append(Origin("//", size, (product(source, site, MERGED), rest), "inferred", site))
        else:
            axes.append(Origin("derived", size, tuple(source) if size > 1 else (), "reshape", site))
    return axes


def reshape_disagreement(source: Sequence[Origin], requested: list[int], site: Site | None) -> Disagreement | None:
    """The two products that should be equal, without the leading sizes that they share."""
    have, want = list(source), list(requested)
    while len(have) > 1 and len(want) > 1 and have[0].value == int(want[0]):
        have, want = have[1:], want[1:]
    if len(want) > 1 and int(want[0]) == -1 and len(have) > 1:
        have, want = have[1:], want[1:]  # it stands for the batch
    known = [origin_of(size) for size in want if int(size) != -1]
    if not known or not have:
        return None
    relation_holds_exactly = len(known) == len(want)
    return Disagreement(
        product(known, site), product(have, site, MERGED), "equal" if relation_holds_exactly else "divides"
    )
