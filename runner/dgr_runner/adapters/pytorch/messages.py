"""What PyTorch's errors mean."""

from __future__ import annotations

from dgr_runner.recording.facts import Row, precisions

MESSAGES = (
    Row("dtype", r"dtype|scalar type|floating point|\b(Long|Float|Half|BFloat16)\b|[Dd]ouble|float64", precisions),
    Row("too-small", r"too small|Kernel size"),
    Row("operands-differ", r"[Tt]arget size|must match the size|multi-target|spatial targets|Expected target"),
    Row("not-contiguous", r"view size is not compatible"),
    Row("overwritten", r"modified by an inplace|in-place operation|modified inplace"),
    Row("graph-freed", r"through the graph a second time"),
    Row("overflow", r"without overflow"),
    Row("label-out-of-range", r"Target (-?\d+) is out of bounds", lambda found: {"label": int(found[1])}),
    Row(
        "initial-state",
        r"Expected hidden(\S*) size \((\d+), .*?\), got \[(\d+)",
        lambda found: {"isPair": bool(found[1]), "expected": int(found[2]), "actual": int(found[3])},
    ),
)
