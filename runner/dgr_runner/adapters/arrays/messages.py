"""The words that the errors of Keras, TensorFlow and JAX share."""

from __future__ import annotations

from dgr_runner.errors.common import dtype_fact
from dgr_runner.errors.table import Messages, Row, Sign

ARRAYS = Messages(
    rows=(
        Row(r"dtype|[Dd]ouble", dtype_fact),
        Row(r"(?i)negative|output size|zero|too small", {"kind": "too-small"}),
    ),
    signs={
        Sign.NOT_ABOUT_SIZES: r"same dtypes?|expected to be a \w+ tensor|does not match type|requires compatible types",
        Sign.NOT_DIVISIBLE: r"(?i)divis|divide|multiple of",
        Sign.INDEX_OUTSIDE_TABLE: r"= (\d+) is not in",
    },
)
