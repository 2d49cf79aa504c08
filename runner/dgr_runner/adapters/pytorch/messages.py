"""What PyTorch's errors mean."""

from __future__ import annotations

import re

from dgr_runner.errors.common import COMMON, dtype_fact
from dgr_runner.errors.table import Messages, Row, Sign
from dgr_runner.protocol import Fact


def _initial_state(found: re.Match[str]) -> Fact:
    return {"kind": "initial-state", "isPair": bool(found[1]), "expected": int(found[2]), "actual": int(found[3])}


_OWN = Messages(
    rows=(
        Row(r"dtype|scalar type|floating point|\b(Long|Float|Half|BFloat16)\b|[Dd]ouble|float64", dtype_fact),
        Row(r"too small|Kernel size", {"kind": "too-small"}),
        Row(
            r"[Tt]arget size|must match the size|multi-target|spatial targets|Expected target",
            {"kind": "operands-differ"},
        ),
        Row(r"view size is not compatible", {"kind": "not-contiguous"}),
        Row(r"modified by an inplace|in-place operation|modified inplace", {"kind": "overwritten"}),
        Row(r"through the graph a second time", {"kind": "graph-freed"}),
        Row(r"without overflow", {"kind": "overflow"}),
        Row(r"Target (-?\d+) is out of bounds", lambda found: {"kind": "label-out-of-range", "label": int(found[1])}),
        Row(r"Expected hidden(\S*) size \((\d+), .*?\), got \[(\d+)", _initial_state),
    ),
    signs={
        Sign.NOT_ABOUT_SIZES: r"(?i)dtype|scalar type|same device|of ints|with input tensor's size and stride",
        Sign.WRONG_TYPE: r"dtype|type \(|scalar type",
        Sign.MIXED_PRECISIONS: r"(?i)dtypes? (must )?match|same (scalar )?d?type|expected (scalar type|dtype|m1)",
        Sign.MIXED_DEVICES: r"same device|should be the same|different from other tensors|not at the same device",
        Sign.GPU_SPOILT: r"device-side assert|illegal memory access",
        Sign.NEEDS_BFLOAT16: r"to be BFloat16",
    },
)
PYTORCH = _OWN | COMMON
