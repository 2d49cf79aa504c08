"""What Keras's errors mean."""

from __future__ import annotations

import re

from dgr_runner.adapters.arrays.messages import ARRAYS
from dgr_runner.adapters.jax.messages import JAX
from dgr_runner.adapters.pytorch.messages import PYTORCH
from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Messages, Row

_OWN = Messages(
    rows=(
        Row(r"KerasTensor cannot be used", {"kind": "symbolic"}),
        Row(
            r"Only input tensors may be passed|Inputs to a layer should be tensors|must be KerasTensors",
            lambda found: {"kind": "got-layer", "classes": re.findall(r"<(?:[\w.]+\.)?([A-Z]\w*)", found.string)},
        ),
    )
)


def keras_messages(backend: str) -> Messages:
    """Keras passes its backend's errors on."""
    return ARRAYS | _OWN | {"jax": JAX, "torch": PYTORCH}.get(backend, COMMON)
