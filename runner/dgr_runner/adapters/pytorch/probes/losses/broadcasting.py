"""A loss that compares every prediction with every target."""

from __future__ import annotations

import math

import torch

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Tensor
from dgr_runner.reading.source import says

LOSSES = {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "poisson_nll_loss", "margin_ranking_loss", "kl_div"}
ARITHMETIC = {"sub", "rsub", "mul", "rmul", "div", "truediv", "add", "radd", "eq"}
NEW_AXIS = r"None\s*[,\]]|newaxis"


class Broadcasting(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._batches: set[int] = set()

    def operation(self, operation: Operation) -> None:
        if operation.module is not None and operation.operands and (operation.built or not self._batches):
            self._batches.update(shape_of(operation.operands[0])[:1])
        is_loss = operation.name in LOSSES
        if len(operation.operands) < 2 or not (is_loss or operation.name in ARITHMETIC):
            return
        prediction, target = sorted(operation.operands[:2], key=lambda tensor: not _is_computed(tensor))
        if not _is_computed(prediction) or prediction.shape == target.shape:
            return
        if is_loss:
            spread = math.prod(torch.broadcast_shapes(prediction.shape, target.shape)) > prediction.numel() > 1
        else:
            spread = self._column_against_row(operation, prediction, target)
        if spread:
            self._report(operation, prediction, target)

    def _column_against_row(self, operation: Operation, prediction: Tensor, target: Tensor) -> bool:
        row, column = sorted((shape_of(prediction), shape_of(target)), key=len)
        if len(row) != 1 or column != [*row, 1] or row[0] < 2 or row[0] not in self._batches:
            return False
        # Distances within a batch have the model on both sides, and outer products spell the new axis out.
        statement = self.log.source.statement(operation.site)
        is_outer = "sub" not in operation.name and says(NEW_AXIS, statement)
        return not _is_computed(target) and not is_outer

    def _report(self, operation: Operation, prediction: Tensor, target: Tensor) -> None:
        shapes = [shape_of(prediction), shape_of(target)]
        spread = list(torch.broadcast_shapes(*shapes))
        self.log.report(
            "loss-broadcast",
            self.log.source.scope(operation.site),
            f"`{operation.name}` broadcasts predictions of shape {shapes[0]} against {shapes[1]} into {spread}, "
            "so predictions meet targets that are not theirs",
            [operation.site, *graph.trail(prediction)],
            hint={
                "kind": "broadcast",
                "op": operation.name,
                "prediction": shapes[0],
                "target": shapes[1],
                "predictionFirst": prediction is operation.operands[0],
            },
        )


def _is_computed(tensor: Tensor) -> bool:
    """By the model, in training or in evaluation."""
    return bool(tensor.requires_grad if torch.is_grad_enabled() else "_dgr_output" in vars(tensor))
