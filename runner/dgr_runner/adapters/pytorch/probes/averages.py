"""Averages: weights from a softmax, applied to values that are all one, give one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import noise
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import has_values, map_tensors
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site

KEEPING_AXES = {"dropout", "to", "type_as", "type", "float", "contiguous"}
REARRANGING = {"view", "reshape", "transpose", "permute"}
PRODUCTS: dict[str, Any] = {"matmul": torch.matmul, "bmm": torch.bmm, "einsum": torch.einsum}
ROUNDING = 0.02
SMALL = 3


@dataclass
class _Weights:
    tensor: Tensor
    made_at: Site | None
    axis: int | None  # unknown once they were rearranged


class Averages(Watcher):
    """Watches a run in eval mode. Some attention normalises over the queries on purpose, so base decides."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._weights: dict[int, _Weights] = {}
        self._seen: set[str] = set()

    def operation(self, operation: Operation) -> None:
        name, result = operation.name, operation.result
        known = [self._weights[id(operand)] for operand in operation.operands if id(operand) in self._weights]
        if name == "softmax":
            self._weights[id(result)] = _Weights(
                result, operation.built or operation.site, operation.argument(1, "dim")
            )
        elif len(known) == 1 and (name in KEEPING_AXES or name in REARRANGING):
            self._weights[id(result)] = _Weights(
                result, known[0].made_at, None if name in REARRANGING else known[0].axis
            )
        elif len(known) == 1 and len(operation.operands) == 2 and name in PRODUCTS:
            del self._weights[id(known[0].tensor)]
            if f"{operation.site}" not in self._seen:
                self._seen.add(f"{operation.site}")
                self._check(operation, known[0])

    def _check(self, operation: Operation, weights: _Weights) -> None:
        log, scope, made_at = self.log, self.log.source.scope(operation.site), weights.made_at

        def small(tensor: Tensor) -> Tensor:
            """The axes alone decide, so this also serves a model without values."""
            shape = [min(size, SMALL) for size in tensor.shape]
            return (3 * noise("scores", shape)).softmax(weights.axis) if tensor is weights.tensor else torch.ones(shape)

        if weights.axis is not None:
            args = map_tensors(operation.args, small)
        elif all(map(has_values, operation.operands)):
            args = map_tensors(operation.args, lambda t: t if t is weights.tensor else torch.ones_like(t))
        else:
            return None
        sums = PRODUCTS[operation.name](*args).float().nan_to_num(1.0)
        fact, worst = f"softmax weights average in {scope}", float(sums.flatten()[(sums - 1).abs().argmax()])
        if abs(worst - 1) < ROUNDING:
            return log.sound(fact)
        law, log.law = log.law, "averages"
        log.report(
            "softmax-axis",
            scope,
            f"the softmax in `{scope}` runs over another axis than the one that `{operation.name}` then sums over",
            [made_at, operation.site],
            fact,
            alone=False,
            hint={"kind": "law"},
            runs=["an average of values that are all 1 is 1", f"weights normalised along this axis give {worst:.3g}"],
        )
        log.law = law
        return None
