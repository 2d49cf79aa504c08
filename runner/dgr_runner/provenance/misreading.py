"""A rule reads arguments that may be anything, so one that cannot make sense of them says nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Callable

from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import Axes, inherited_axes, quoted_disagreement
from dgr_runner.provenance.sizes import Disagreement, Origin

MISREAD = (LookupError, AttributeError, TypeError, ValueError, ZeroDivisionError)


def ruled_axes(
    rule: Callable[[], Sequence[Origin | None]],
    op: str,
    sources: list[Axes],
    sizes: list[Origin],
    shape: list[int],
    site: Site | None,
) -> list[Origin]:
    exact: Sequence[Origin | None] = []
    with contextlib.suppress(*MISREAD):
        exact = rule()
    return inherited_axes(op, sources, sizes, exact, shape, site)


def ruled_disagreement(
    rule: Callable[[], Disagreement | None], sources: list[Axes], message: str
) -> Disagreement | None:
    with contextlib.suppress(*MISREAD):
        if found := rule():
            return found
    return quoted_disagreement(sources, message) if sources else None
