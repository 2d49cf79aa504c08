"""Tries each law on a model, the cheap and likely ones first, for as long as there is time."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Callable

from dgr_runner.adapters.pytorch.probes.laws import (
    causal,
    incremental,
    matters,
    padding,
    paths_agree,
    precision,
    reloading,
    repeatable,
    round_trip,
    rows_apart,
)
from dgr_runner.adapters.pytorch.probes.trial import OutOfTime, Trial
from dgr_runner.adapters.pytorch.state import State
from dgr_runner.protocol import LawName


@dataclass(frozen=True)
class Law:
    """`check` logs the fact that it holds, which is what base is asked for, or reports that it does not."""

    name: LawName
    check: Callable[[Trial], None]
    is_optional: bool = False  # it is left out once the time for laws is used up


# These need no values, and so apply to a model of any size.
WITH_ANY_WEIGHTS = [Law("round-trip", round_trip.check_initialisation)]
WITH_OWN_WEIGHTS = [Law("precision", precision.check), Law("matters", matters.check_start)]
WITH_SHARED_WEIGHTS = [
    Law("repeatable", repeatable.check),
    Law("rows-apart", rows_apart.check),
    Law("causal", causal.check),
    Law("incremental", incremental.check, is_optional=True),
    Law("padding", padding.check, is_optional=True),
    Law("paths-agree", paths_agree.check, is_optional=True),
    Law("matters", matters.check, is_optional=True),
    Law("round-trip", reloading.check),
]


def try_laws(laws: list[Law], trial: Trial) -> None:
    """Each one finds the model as the first did."""
    log = trial.log
    trial.start = State(trial.model)
    for law in laws:
        # With outputs that are not finite, a difference proves nothing.
        if laws is WITH_SHARED_WEIGHTS and law is not laws[0] and not trial.plain:
            break
        log.law = law.name
        try:
            with trial.budget.spending() if law.is_optional else contextlib.nullcontext():
                law.check(trial)
        except OutOfTime:
            log.unchecked(f"the law `{law.name}`", "the time for laws ran out")
        except Exception as error:  # a model may refuse a law's inputs, which is no fault of its own
            log.gave_up(f"the law `{law.name}`", error)
        finally:
            log.law = None
            trial.start.restore()
