"""What probes report about a model that ran without raising. src/trace/observations.ts is the other end."""

from __future__ import annotations

from typing import TypedDict


class Observation(TypedDict, total=False):
    rule: str
    subject: str  # with the rule, tells whether base showed the same; so no line numbers
    message: str
    sites: list[tuple[str, int]]  # paths and lines that may be to blame, the likeliest first


class Probed(TypedDict, total=False):
    observations: list[Observation]
