"""The attributes of a subject's parts that a law may set."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable

from dgr_runner.laws.trial import Trial
from dgr_runner.names.words import Names


def owners_by_name(trial: Trial, fits: Callable[[object, str, object], bool], likely: Names) -> dict[str, list[object]]:
    """Those that `fits` accepts with their part, name and value. Likely names come first."""
    owners = defaultdict[str, list[object]](list)
    for part in trial.subject.parts().values():
        for name, value in trial.subject.settings(part).items():
            if fits(part, name, value):
                owners[name].append(part)
    return {name: owners[name] for name in sorted(owners, key=lambda name: name not in likely)}


def set_all(owners: list[object], name: str, value: object) -> None:
    """Until the trial is restored."""
    for owner in owners:
        vars(owner)[name] = value
