"""Gradients that are never cleared, or cleared before the optimizer has used them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.non_finite import is_spoilt
from dgr_runner.adapters.pytorch.probes.watching import Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Optimizer, Tensor
from dgr_runner.protocol import Site


@dataclass
class Cycle:
    """What happened to one optimizer's gradients since its last step."""

    optimizer: Optimizer
    stale: bool = False  # they still hold what that step used
    pending: list[Site | None] = field(default_factory=list)  # backward passes that they hold
    dropped: list[Site | None] = field(default_factory=list)  # backward passes that were cleared unused

    def parameters(self) -> list[Any]:
        return [parameter for group in self.optimizer.param_groups for parameter in group["params"]]

    def look(self) -> None:
        gradients = [parameter.grad for parameter in self.parameters() if parameter.grad is not None]
        if not any(g.is_meta or g.is_sparse or bool(g.any()) for g in reversed(gradients)):
            self.stale, self.dropped, self.pending = False, self.dropped + self.pending, []


class Clearing(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._cycles: dict[int, Cycle] = {}

    def optimizer_made(self, optimizer: Optimizer, site: Site | None) -> None:
        self._cycles[id(optimizer)] = Cycle(optimizer)

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        for cycle in self._cycles.values():
            cycle.look()

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        reached = graph.leaves(loss)
        for cycle in self._cycles.values():
            own = [p.grad for p in cycle.parameters() if id(p) in reached and p.grad is not None]
            # A gradient that is zero by itself cannot be told from one that was cleared.
            if any(not g.is_meta and not g.is_sparse and bool(g.any()) for g in reversed(own)):
                cycle.pending.append(site)

    def scaler_stepping(self, args: Args, site: Site | None) -> None:
        """A scaler skips the step, and so drops its gradients, when they overflowed."""
        cycle = self._cycles.get(id(args[1]))
        if cycle and any(is_spoilt(parameter.grad) for parameter in cycle.parameters()):
            self._cycles[id(args[1])] = Cycle(args[1])

    def optimizer_stepped(self, optimizer: Optimizer, site: Site | None) -> None:
        cycle = self._cycles.get(id(optimizer))
        if cycle is None:
            return
        cycle.look()
        subject = f"optimizer {list(self._cycles).index(id(optimizer)) + 1}"
        # A GAN drops what the other network's loss left; here the same line's gradients are both used and dropped.
        lost = [place for place in cycle.dropped if place in cycle.pending or not cycle.pending]
        if cycle.stale and cycle.pending:
            message = "gradients are not cleared between optimizer steps, so each step also applies all earlier ones"
            self._report("gradients-not-cleared", subject, message, site, cycle.pending[-1])
        elif lost and not self._clears_itself(optimizer):
            message = "gradients are cleared after `backward` and before the optimizer's step, which never sees them"
            self._report("gradients-discarded", subject, message, site, lost[-1])
        self._cycles[id(optimizer)] = Cycle(optimizer, stale=bool(cycle.pending))

    def _clears_itself(self, optimizer: Optimizer) -> bool:
        """Such an optimizer, or one that evaluates the loss repeatedly, handles gradients within its step."""
        return not type(optimizer).__module__.startswith("torch.") or type(optimizer).__name__ == "LBFGS"

    def _report(
        self,
        rule: Literal["gradients-not-cleared", "gradients-discarded"],
        subject: str,
        message: str,
        step: Site | None,
        backward: Site | None,
    ) -> None:
        sites = [self.log.source.nearby(step, "zero_grad"), step, backward]
        self.log.report(rule, subject, message, sites, hint={"kind": rule, "step": step})
