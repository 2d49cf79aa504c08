"""What makes one verdict worse than another."""

from __future__ import annotations

from bench.score import Result, summary

Marks = frozenset[str]

# A verdict is worse if it loses any merit or gains any fault, whatever else got better.
MERITS = ("alarmed", "detected", "blocked", "localized", "repaired", "clean_passed")
FAULTS = ("wrong_patches", "false_alarms", "false_pass", "no_report")

_COMMIT_MARKS = {
    "localized": {"alarmed", "detected", "localized"},
    "detected": {"alarmed", "detected"},
    "OTHER ALARM": {"alarmed"},
    "MISSED, UNCHECKED": set(),
    "MISSED, PASSED": {"false_pass"},
    "passed": {"clean_passed"},
    "unchecked": set(),
    "FALSE ALARM": {"false_alarms"},
    "NO REPORT": {"no_report"},
}


def case_verdict(result: Result) -> str:
    """The figures of score.py that this case counts toward."""
    figures = summary([result])
    return " ".join(mark for mark in (*MERITS, *FAULTS) if figures.get(mark))


def case_marks(verdict: str) -> Marks:
    return frozenset(verdict.split())


def commit_marks(verdict: str) -> Marks:
    """A verdict of history.py in the same terms."""
    return frozenset(_COMMIT_MARKS[verdict])


def regressions(recorded: Marks, now: Marks) -> list[str]:
    lost = [f"lost {mark}" for mark in MERITS if mark in recorded - now]
    return lost + [f"new {mark}" for mark in FAULTS if mark in now - recorded]
