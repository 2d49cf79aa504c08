"""What a run of the gate says of each case, and how it ends."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: str
    objection: str  # '' if it passes the gate

    def __str__(self) -> str:
        return f"{self.name}: {self.verdict}" + (f"  <- {self.objection}" if self.objection else "")


def conclude(outcomes: Sequence[Outcome]) -> int:
    """Names what failed, ends with the totals, and returns the exit status."""
    failed = [outcome for outcome in outcomes if outcome.objection]
    for outcome in failed:
        print(f"FAILED: {outcome.name}: {outcome.objection}")
    print(f"{len(outcomes) - len(failed)} passed, {len(failed)} failed")
    return int(bool(failed))


def write_junit(outcomes: Sequence[Outcome], path: Path) -> None:
    suite = ElementTree.Element("testsuite", name="gate")
    for outcome in outcomes:
        test = ElementTree.SubElement(suite, "testcase", name=outcome.name)
        if outcome.objection:
            ElementTree.SubElement(test, "failure", message=outcome.objection)
    ElementTree.ElementTree(suite).write(path)
