"""What probes report about a model that ran without raising. src/trace/observations.ts is the other end."""

from __future__ import annotations

from typing import Any, TypedDict


class Observation(TypedDict, total=False):
    rule: str
    subject: str  # with the rule, tells whether base showed the same; so no line numbers
    message: str
    sites: list[Any]  # lines that may be to blame, the likeliest first
    requires: str  # it counts only if base lists this as `sound`
    alone: bool  # it counts in a new model too, which has no base to compare with
    hint: dict[str, Any]  # for the repair; `kind` says which variety of the fault it is


class Profile(TypedDict, total=False):
    """What a model holds, and what one call of it costs."""

    parameters: int
    state: dict[str, list[int]]  # the shape of each entry of its checkpoint
    flops: int
    activationBytes: int  # kept for the backward pass
    peakBytes: int  # measured, on a GPU
    # A few values of each tensor, with weights that depend only on their names and so are the same on base and head.
    inputSample: list[float]
    outputSample: list[float]


class Probed(TypedDict, total=False):
    observations: list[Observation]
    sound: list[str]  # what was checked and found right
    unfinished: list[dict[str, Any]]  # probes that gave up, with the reason
    profile: Profile
