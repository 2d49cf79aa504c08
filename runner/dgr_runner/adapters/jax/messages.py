"""What the errors of JAX and Flax mean."""

from __future__ import annotations

import re
from typing import Callable

from dgr_runner.recording.facts import Fact, Row, named, precisions


def _used_as(use: str) -> Callable[[re.Match[str]], Fact]:
    def details(found: re.Match[str]) -> Fact:
        blamed = re.search(r"depends on the value of the argument (\w+)\.(\s|$)", found.string)
        return {"use": use, "argument": blamed[1]} if blamed else {"use": use}

    return details


MESSAGES = (
    Row("dtype", r"dtype|[Dd]ouble", precisions),
    Row("too-small", r"(?i)negative|output size|zero|too small"),
    Row("immutable", r"arrays are immutable"),
    Row("initialised-otherwise", r"^ScopeParamShapeError:"),
    Row("mapped-axes", r"inconsistent sizes|in_axes|rank should be"),
    Row("carry-not-pair", r"must be a pair"),
    Row("carry-dtype", r"output carry(?: component)? has type (\w+)", lambda found: {"returned": found[1]}),
    Row("missing-stream", r'needs PRNG for "(\w+)"', named),
    Row("missing-argument", r"[\"'`](rngs|deterministic|use_running_average)[\"'`]", named),
    Row("needs-concrete", r"^TracerBoolConversionError:", _used_as("branch")),
    Row("needs-concrete", r"^(TracerArrayConversion|ConcretizationType)Error:", _used_as("array")),
    Row("needs-concrete", r"[Ss]lice.*static|static.*[Ss]lice|depends on the value of the argument", _used_as("slice")),
    Row(
        "loss-not-scalar",
        r"Gradient only defined for scalar-output",
        lambda found: {"isArray": "Output had shape" in found.string},
    ),
    Row(
        "plain-container",
        r"Found (?:data|unexpected \w+) on value of type .*?'(list|tuple|dict)'.*?attribute '(\w+)'",
        lambda found: {"isDictionary": found[1] == "dict", "attribute": found[2]},
    ),
)
