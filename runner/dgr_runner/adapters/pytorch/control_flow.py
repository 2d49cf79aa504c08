"""Runs `torch.cond`, `while_loop`, `scan` and their like as the plain Python that they stand for."""

from __future__ import annotations

from typing import Any

import torch

from dgr_runner import patches
from dgr_runner.opaque import Function


def run_control_flow_eagerly() -> None:
    """Their backward passes rely on the compiler, which is off: they would fail, or miss the weights of a closure."""
    if operators := getattr(torch._ops, "HigherOrderOperator", None):
        patches.wrap(operators, "__call__", _eager)


def _eager(real: Function) -> Function:
    def call(operator: Any, /, *args: object, **kwargs: object) -> Any:
        plain = operator.py_kernels.get(torch._C.DispatchKey.CompositeExplicitAutograd)
        return plain(*args, **kwargs) if plain else real(operator, *args, **kwargs)

    return call
