"""Repeatable: in eval mode, a second call gives what the first gave."""

from __future__ import annotations

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.prints import has_values
from dgr_runner.adapters.pytorch.probes.conditions.dropout import DropoutInEval
from dgr_runner.adapters.pytorch.probes.laws.averages import Averages
from dgr_runner.adapters.pytorch.probes.laws.comparing import SURELY_ROUNDING, both_runs, gap, main_output
from dgr_runner.adapters.pytorch.probes.non_finite import is_spoilt
from dgr_runner.adapters.pytorch.probes.trial import Trial, general
from dgr_runner.adapters.pytorch.probes.watching import Log, Operation, Watcher
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site


class _Users(Watcher):
    def __init__(self, log: Log, buffers: dict[str, Tensor]) -> None:
        super().__init__(log)
        self._names = {id(buffer): name for name, buffer in buffers.items()}
        self.sites: dict[str, list[Site | None]] = {}

    def operation(self, operation: Operation) -> None:
        for name in filter(None, (self._names.get(id(operand)) for operand in operation.operands)):
            self.sites.setdefault(name, []).extend([operation.site, operation.built])


def check(trial: Trial) -> None:
    """Sampling draws the same numbers in each run, so what is left is dropout, and state that goes on learning."""
    log = trial.log
    buffers = {name: b for name, b in trial.model.named_buffers() if has_values(b) and b.is_floating_point()}
    before, users = {name: buffer.clone() for name, buffer in buffers.items()}, _Users(log, buffers)
    plain = trial.predictions([DropoutInEval(log, trial.model), Averages(log), users])
    trial.plain = [] if any(is_spoilt(output, allow_masked=True) for output in plain) else plain
    if plain and not trial.plain:
        log.unchecked("the other laws", "the outputs in eval mode are not finite")
    after = dict(trial.model.named_buffers())
    moved = [name for name, old in before.items() if name in after and not torch.equal(old, after[name])]
    for name in before.keys() - moved:
        log.sound(f"eval mode leaves {general(name)} alone")
    first, second = main_output(trial.plain), main_output(trial.predictions()) if moved else None
    if first is None or second is None or first.shape != second.shape or gap(first, second) <= SURELY_ROUNDING:
        return
    log.report(
        "not-repeatable",
        f"{trial.name} {general(moved[0])}",
        f"`{trial.name}` updates `{moved[0]}` in eval mode, so the same call gives another result each time",
        users.sites.get(moved[0], []),
        f"eval mode leaves {general(moved[0])} alone",
        alone=False,
        hint={"kind": "law"},
        runs=both_runs(["first call", "second call"], first, second),
        varied={"kind": "twice"},
    )
