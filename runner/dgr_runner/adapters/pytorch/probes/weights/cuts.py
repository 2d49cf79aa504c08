"""Follows values that were cut off from autograd, and finds terms of the loss that are made of nothing else."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site

CUTTING = {"detach", "data", "tensor", "as_tensor", "new_tensor", "argmax"}
SUMS = {"add", "radd", "iadd", "sub", "rsub", "isub"}
OUTER_NODES = {"Add", "Sub", "Rsub", "Mul", "Div", "Neg"}


@dataclass
class Cut:
    op: str
    site: Site | None
    source: Any  # the tensor that still had its history


def concerns_a_cut(op: str, operands: list[Tensor]) -> bool:
    """A penalty on the weights is no part of a model's call, and is still worth following."""
    is_cutting = op in ("data", "detach") and isinstance(operands[0], torch.nn.Parameter)
    return torch.is_grad_enabled() and (is_cutting or any("_dgr_cut" in vars(operand) for operand in operands))


class Cuts(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.cuts: list[Cut] = []

    def operation(self, operation: Operation) -> None:
        live = [operand for operand in operation.operands if operand.requires_grad]
        dead = [vars(t)["_dgr_cut"] for t in operation.operands if not t.requires_grad and "_dgr_cut" in vars(t)]
        for output in operation.outputs[:4]:
            if output.requires_grad:
                if operation.name in SUMS and output.dim() == 0 and output.grad_fn:
                    self._note_sum(operation, dead)
            elif live and (operation.name in CUTTING or not torch.is_grad_enabled()):
                cut = Cut(operation.name if torch.is_grad_enabled() else "no_grad", operation.site, live[0])
                self.cuts += [cut] if len(self.cuts) < 200 else []
                if output.is_floating_point():
                    vars(output)["_dgr_cut"] = (cut.op, cut.site)
            elif dead and output.is_floating_point():
                vars(output)["_dgr_cut"] = dead[0]

    def _note_sum(self, operation: Operation, dead: list[tuple[str, Site | None]]) -> None:
        adds_number = len(operation.operands) == 1 and any(type(value) is float for value in operation.args)
        if adds_number and ".item()" in self.log.source.statement(operation.site):
            dead = [("item", operation.site)]
        if dead:
            operation.result.grad_fn.metadata["dgr_dead_term"] = (dead[0], operation.site)

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        self.cuts.clear()
        outer = [loss.grad_fn] if loss.grad_fn is not None else []
        for node in outer:
            if term := node.metadata.get("dgr_dead_term"):
                (op, cut_at), added_at = term
                self.log.report(
                    "no-gradient",
                    f"a term of the loss in {self.log.source.scope(added_at)}",
                    f"a term of the loss has no gradient: `{op}` cuts it off from the model, so it trains nothing",
                    [cut_at, added_at],
                    hint={"kind": "cut", "op": op, "site": cut_at},
                )
            # Only the sum itself: deeper down, a detached value is a baseline or a target.
            if graph.kind_of(node) in ("Add", "Sub") or len(graph.parents_of(node)) == 1:
                outer += [p for p in graph.parents_of(node) if graph.kind_of(p) in OUTER_NODES and len(outer) < 40]
