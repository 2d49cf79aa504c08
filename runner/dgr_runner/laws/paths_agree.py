"""Paths agree: a switch between two implementations, such as fused and manual attention, leaves the result alone."""

from __future__ import annotations

from dgr_runner.laws.comparing import both_runs, main_output, tolerating
from dgr_runner.laws.settings import owners_by_name, set_all
from dgr_runner.laws.steps import FUSED_ATTENTION, Steps, changed_first, lines_of
from dgr_runner.laws.trial import Trial
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Tensor

MOST_SWITCHES = 3


def check(trial: Trial) -> None:
    """Any switch is tried. Base tells those that choose an implementation from those that choose a model."""
    switches = owners_by_name(
        trial, lambda part, name, value: type(value) is bool and trial.source.branches_on(part, name), vocabulary.FUSED
    )
    for name, owners in list(switches.items())[:MOST_SWITCHES]:
        with tolerating():  # the other path may need what only the constructor sets up
            _compare(trial, name, owners)


def _compare(trial: Trial, name: str, owners: list[object]) -> None:
    def output(value: bool, steps: Steps | None = None) -> Tensor:
        trial.restore()
        set_all(owners, name, value)
        return main_output(trial.predictions(steps=steps))

    on, off = Steps(), Steps()
    first, second = output(True, on), output(False, off)
    only_on, only_off = lines_of(trial.source, on, off), lines_of(trial.source, off, on)
    # Each path has lines of its own. A switch that only adds a step chooses a model.
    if first.shape != second.shape or not only_on or not only_off:
        return
    verdict, fact = trial.agree(first, second, lambda: output(True)), f"both paths of {name} agree"
    if verdict:
        trial.log.sound(fact)
    elif verdict is False:
        is_claimed = any(step.does(FUSED_ATTENTION) and step.site in only_on for step in on) and any(
            step.weighs_pairs() and step.site in only_off for step in off
        )
        trial.log.report(
            "paths-disagree",
            f"{trial.name} {name}",
            f"the two paths that `{name}` chooses between in `{type(owners[0]).__name__}` give different results",
            changed_first(trial.source, [*only_on, *only_off]),
            fact,
            alone=is_claimed,
            claimed=is_claimed,
            hint={"kind": "law"},
            runs=both_runs(trial.arrays, [f"with {name}=True", f"with {name}=False"], first, second),
            varied={"kind": "switch", "name": name},
        )
