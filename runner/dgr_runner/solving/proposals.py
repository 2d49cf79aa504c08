"""The uses that a search hands on, and the lines that none of them has got to."""

from __future__ import annotations

import os

from dgr_runner.loading.absent import what_is_lacking
from dgr_runner.loading.project import Project
from dgr_runner.loading.rewrite import own_lines, watched_statements
from dgr_runner.protocol import Proposal, Site, Solved, Stuck
from dgr_runner.solving.attempts import Attempt, Place
from dgr_runner.solving.drafts import SET_UP, is_model
from dgr_runner.solving.units import Unit
from dgr_runner.solving.use import ANY_OBJECT
from dgr_runner.solving.writing import Writer, Written
from dgr_runner.time_limit import TooLong

LONGEST_REASON = 200
MOST_CONTROLS = 12


class Proposals:
    def __init__(self, project: Project, wanted: dict[str, list[int]]) -> None:
        self.solved: Solved = {"proposals": [], "unsolved": []}
        self._project = project
        # Each line of a statement that has yet to run, with that statement's first.
        self._open = {
            (path, line): statement.lineno
            for path, lines in wanted.items()
            for statement in watched_statements(project.syntax(path), frozenset(lines))
            for line in own_lines(statement)
        }
        self._closed: set[Place] = set()

    def open_lines(self, path: str) -> set[int]:
        return {line for at, line in self._open if at == path}

    def has_covered(self, unit: Unit) -> bool:
        return bool(unit.lines) and all((unit.path, line) in self._closed for line in unit.lines)

    def has_given_up(self, name: str) -> bool:
        return any(each["name"] == name for each in self.solved["unsolved"])

    def give_up(self, path: str, name: str, why: BaseException | str | None) -> None:
        if isinstance(why, TooLong):
            why = "it takes too long"
        elif isinstance(why, BaseException):
            why = what_is_lacking(why) or f"nothing that was tried makes it run ({type(why).__name__}: {why})"
        reason = " ".join((why or "no call that was tried gets to it").replace(self._project.root + os.sep, "").split())
        self.solved["unsolved"].append({"path": path, "name": name, "reason": reason[:LONGEST_REASON]})

    def add_import(self, path: str, written: Written, lines: set[int]) -> None:
        closed = self._close({(path, line) for line in lines})
        proposal: Proposal = {"path": path, "name": path, "text": written.text, "test": written.test, "lines": closed}
        self.solved["proposals"].append(proposal)

    def add_use(self, unit: Unit, attempt: Attempt, is_first: bool = False) -> None:
        """One that gets to no new line is left out, unless it is the first of a changed definition."""
        lines = self._close(attempt.lines - _only_built(unit, attempt))
        if lines or (is_first and unit.lines):
            about = {"path": unit.path, "name": unit.name, "text": attempt.written.text, "test": attempt.written.test}
            self.solved["proposals"].append({**about, "lines": lines})  # type: ignore[typeddict-item]

    def add_for_trial(self, unit: Unit, attempt: Attempt, writer: Writer, stuck: Stuck | None = None) -> None:
        """With all that it takes to tell whether its made-up values are fair."""
        if stuck and any(each.get("stuck") == stuck for each in self.solved["proposals"]):
            return
        use, slots = attempt.use, attempt.use.made_up_slots()
        controls = {
            slot.name: writer.write(use.with_value(slot, ANY_OBJECT), unit.name).text for slot in slots[:MOST_CONTROLS]
        }
        proposal: Proposal = {
            "path": unit.path,
            "name": unit.name,
            "text": attempt.written.text,
            "test": attempt.written.test,
            "lines": [],
            "callees": sorted({getattr(slot.holder.owner, "__name__", "") for slot in slots}),
            "controls": controls,
        }
        self.solved["proposals"].append({**proposal, "stuck": stuck} if stuck else proposal)

    def _close(self, places: set[Place]) -> list[Site]:
        firsts = {(path, self._open[path, line]) for path, line in places if (path, line) in self._open}
        self._open = {place: first for place, first in self._open.items() if (place[0], first) not in firsts}
        self._closed |= firsts
        return [{"path": path, "line": line} for path, line in sorted(firsts)]


def _only_built(unit: Unit, attempt: Attempt) -> set[Place]:
    """The lines that put a model together, where no model was then called."""
    receiver = attempt.variables.get("it")
    is_called = any(step.text.startswith(("result = it(", "result = functools")) for step in attempt.use.steps)
    if receiver is None or is_called or not is_model(type(receiver)) or not unit.owner:
        return set()
    methods = [node for node in unit.owner.body if getattr(node, "name", "") in SET_UP]
    return {(unit.path, line) for node in methods for line in range(node.lineno, (node.end_lineno or 0) + 1)}
