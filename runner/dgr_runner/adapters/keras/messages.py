"""What Keras's errors mean."""

from __future__ import annotations

import re

from dgr_runner.recording.facts import Row, precisions

MESSAGES = (
    Row("dtype", r"dtype|[Dd]ouble", precisions),
    Row("too-small", r"(?i)negative|output size|zero|too small"),
    Row("symbolic", r"KerasTensor cannot be used"),
    Row("repeated-argument", r"add_weight", lambda _: {"name": "shape"}),
    Row(
        "rank",
        r"expected (?:min_)?ndim=(\d+), found ndim=(\d+)",
        lambda found: {"expected": int(found[1]), "actual": int(found[2])},
    ),
    Row(
        "got-layer",
        r"Only input tensors may be passed|Inputs to a layer should be tensors|must be KerasTensors",
        lambda found: {"classes": re.findall(r"<(?:[\w.]+\.)?([A-Z]\w*)", found.string)},
    ),
)
