"""What the errors of JAX and Flax mean."""

from __future__ import annotations

import re
from typing import Callable, Literal

from dgr_runner.adapters.arrays.messages import ARRAYS
from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Messages, Row, Sign
from dgr_runner.protocol import Fact, NeedsConcreteFact


def _needs_concrete(use: Literal["branch", "array", "slice"]) -> Callable[[re.Match[str]], Fact]:
    def read(found: re.Match[str]) -> Fact:
        fact: NeedsConcreteFact = {"kind": "needs-concrete", "use": use}
        if blamed := re.search(r"depends on the value of the argument (\w+)\.(\s|$)", found.string):
            fact["argument"] = blamed[1]
        return fact

    return read


_OWN = Messages(
    rows=(
        Row(r"arrays are immutable", {"kind": "immutable"}),
        Row(r"inconsistent sizes|in_axes|rank should be", {"kind": "mapped-axes"}),
        Row(r'needs PRNG for "(\w+)"', lambda found: {"kind": "missing-stream", "name": found[1]}),
        Row(
            r"[\"'`](rngs|deterministic|use_running_average)[\"'`]",
            lambda found: {"kind": "missing-argument", "name": found[1]},
        ),
        Row(r"^TracerBoolConversionError:", _needs_concrete("branch")),
        Row(r"^(TracerArrayConversion|ConcretizationType)Error:", _needs_concrete("array")),
        Row(r"[Ss]lice.*static|static.*[Ss]lice|depends on the value of the argument", _needs_concrete("slice")),
        Row(
            r"Gradient only defined for scalar-output",
            lambda found: {"kind": "loss-not-scalar", "isArray": "Output had shape" in found.string},
        ),
    ),
    signs={Sign.ABOUT_TRACING: r"Tracer|Traced<|trace level", Sign.UNBOUND_AXIS: r"unbound axis name: (\w+)"},
)
JAX = ARRAYS | _OWN | COMMON
