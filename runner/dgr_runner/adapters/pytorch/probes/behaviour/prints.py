"""A few numbers that stand for a tensor."""

from __future__ import annotations

import functools
import math

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import noise
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Print

PROJECTIONS = 3
WIDTH = 16_381
DIGITS = 9


def flat(tensor: Tensor) -> Tensor:
    """Masked scores count as one value, however they were written, and must not drown the others."""
    values = torch.view_as_real(tensor.detach().resolve_conj()) if tensor.is_complex() else tensor.detach()
    values = values.reshape(-1).to("cpu", torch.float32).nan_to_num(7.0, 5.0, -5.0)
    return values.masked_fill_(values.abs() >= 1e9, -5.0)


@functools.cache
def _directions() -> Tensor:
    return noise("directions", [WIDTH, PROJECTIONS])


def print_of(tensor: Tensor) -> Print:
    values = flat(tensor)
    rows = len(values) // WIDTH
    # The caller may run under autocast.
    with torch.autocast("cpu", enabled=False):
        projections = values[rows * WIDTH :] @ _directions()[: len(values) - rows * WIDTH]
        if rows:
            projections += noise("rows", [rows]) @ (values[: rows * WIDTH].view(rows, WIDTH) @ _directions())
    norm, *numbers = map(_short, [float(values.norm()), *projections.tolist()])
    return {"count": len(values), "norm": norm, "projections": numbers}


def distance(first: Tensor, second: Tensor) -> float:
    return _short(float((flat(first) - flat(second)).norm())) if first.shape == second.shape else 0.0


def _short(number: float) -> float:
    return float(f"{number:.{DIGITS}g}") if math.isfinite(number) else 0.0
