"""Paths agree: a switch between two implementations, such as fused and manual attention, leaves the result alone."""

from __future__ import annotations

from collections import defaultdict

from dgr_runner.adapters.pytorch.probes.laws.comparing import Lines, agree, both_runs, main_output, tolerating
from dgr_runner.adapters.pytorch.probes.trial import Trial
from dgr_runner.adapters.pytorch.state import FRAMEWORK_S
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Model, Tensor

MOST_SWITCHES = 3
FUSED = "scaled_dot_product_attention"


def check(trial: Trial) -> None:
    """Any switch is tried. Base tells those that choose an implementation from those that choose a model."""
    source, switches = trial.log.source, defaultdict[str, list[Model]](list)
    for part in trial.model.modules():
        for name, value in vars(part).items() if source.project.symbol(type(part)) else ():
            if type(value) is bool and name not in FRAMEWORK_S and source.branches_on(part, name):
                switches[name].append(part)
    for name in sorted(switches, key=lambda name: (name not in vocabulary.FUSED, name))[:MOST_SWITCHES]:
        with tolerating():  # the other path may need what only the constructor sets up
            _compare(trial, name, switches[name])


def _compare(trial: Trial, name: str, owners: list[Model]) -> None:
    log = trial.log

    def output(value: bool, lines: Lines) -> Tensor:
        trial.start.restore()
        for owner in owners:
            owner.__dict__[name] = value
        return main_output(trial.predictions([lines]))

    on, off = Lines(log), Lines(log)
    first, second = output(True, on), output(False, off)
    # Each path has lines of its own. A switch that only adds a step chooses a model.
    if first.shape != second.shape or not on.without(off) or not off.without(on):
        return
    verdict, fact = agree(trial, first, second, lambda: output(True, Lines(log))), f"both paths of {name} agree"
    if verdict:
        log.sound(fact)
    elif verdict is False:
        is_claimed = name in vocabulary.FUSED and FUSED in on.operations - off.operations
        log.report(
            "paths-disagree",
            f"{trial.name} {name}",
            f"the two paths that `{name}` chooses between in `{type(owners[0]).__name__}` give different results",
            sorted([*on.without(off), *off.without(on)], key=lambda site: not log.source.is_changed(site)),
            fact,
            alone=is_claimed,
            claimed=is_claimed,
            hint={"kind": "law"},
            runs=both_runs([f"with {name}=True", f"with {name}=False"], first, second),
            varied={"kind": "switch", "name": name},
        )
