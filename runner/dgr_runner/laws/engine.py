"""Tries each law on a subject, the cheap and likely ones first, for as long as there is time."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable

from dgr_runner.laws import causal, incremental, matters, padding, paths_agree, reloading, repeatable, rows_apart
from dgr_runner.laws.trial import Trial
from dgr_runner.protocol import LawName


@dataclass(frozen=True)
class Law:
    """`check` logs the fact that it holds, which is what base is asked for, or reports that it does not."""

    name: LawName
    check: Callable[[Trial], None]
    is_optional: bool = False  # it is left out once the time for laws is used up


LAWS = [
    Law("repeatable", repeatable.check),
    Law("rows-apart", rows_apart.check),
    Law("causal", causal.check),
    Law("incremental", incremental.check, is_optional=True),
    Law("padding", padding.check, is_optional=True),
    Law("paths-agree", paths_agree.check, is_optional=True),
    Law("matters", matters.check, is_optional=True),
    Law("round-trip", reloading.check),
]


def try_laws(trial: Trial, laws: Sequence[Law] = LAWS) -> None:
    """Each one finds the subject as the first did, which makes the plain call that the others compare with."""
    trial.restore = trial.subject.save()
    for law in laws:
        with trial.log.trying(law.name), trial.budget.spending() if law.is_optional else contextlib.nullcontext():
            law.check(trial)
        trial.restore()
        # With outputs that are not finite, a difference proves nothing.
        if not trial.plain:
            break
