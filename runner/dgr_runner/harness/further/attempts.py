"""Makes further calls within a budget, and keeps those that say something."""

from __future__ import annotations

import ast
import time
from collections.abc import Iterator

from dgr_runner.errors.table import Messages
from dgr_runner.harness.calling.inputs import SIDES
from dgr_runner.harness.calling.refining import refine_inputs
from dgr_runner.harness.coverage import Coverage
from dgr_runner.harness.further.interests import Interests, stored_by
from dgr_runner.harness.further.invoking import Invoking
from dgr_runner.harness.further.state import is_unprepared
from dgr_runner.harness.searching.search import Choice, search
from dgr_runner.harness.searching.suspects import Suspects
from dgr_runner.loading.rewrite import own_lines
from dgr_runner.loading.unset_globals import unset_global
from dgr_runner.opaque import Model
from dgr_runner.protocol import Call, Turn, Value
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Recorder

MOST_CALLS = 32
MOST_ATTEMPTS = 24
SHARE_OF_THE_LIMIT = 1 / 20
FILES_READ = 60


class Attempts:
    def __init__(
        self, recorder: Recorder, invoking: Invoking, coverage: Coverage, interests: Interests, messages: Messages
    ) -> None:
        self.kept: list[tuple[Call, Outcome]] = []
        self.forward: Turn | None = None  # the call whose result `returned` stands for
        self._recorder = recorder
        self._invoking = invoking
        self._coverage = coverage
        self._interests = interests
        self._messages = messages
        self._suspects = Suspects(recorder.project)
        self._seconds = recorder.job["limits"]["seconds"] * SHARE_OF_THE_LIMIT
        self._deadline = time.process_time() + self._seconds

    def has_time(self) -> bool:
        return len(self.kept) < MOST_CALLS and time.process_time() < self._deadline

    def make(self, model: Model, call: Call, only_if_further: bool = False) -> None:
        self.solve(model, call, {name: [value] for name, value in call["inputs"].items()}, only_if_further)

    def solve(
        self, model: Model, call: Call, candidates: dict[str, list[Value]], only_if_further: bool = False
    ) -> tuple[Call, Outcome]:
        if not self.has_time() or any(call["key"] == other["key"] for other, _ in self.kept):
            return call, Outcome(skipped={"kind": "stopped", "reason": "no time is left for it"})
        hooks = self._coverage.hooks
        reached, entered = set(hooks.reached), set(hooks.entered)
        ran: dict[int, tuple[Outcome, set[tuple[str, int]], set[tuple[str, int]]]] = {}

        def attempt(choice: Choice) -> Outcome:
            hooks.entered = set()
            with self._coverage.reached.noting() as lines:
                outcome = self._invoking.make(model, self._with(call, choice), self._seconds)
            ran[id(outcome)] = outcome, lines, hooks.entered
            return outcome

        def alike(choice: Choice, outcome: Outcome) -> Iterator[Choice]:
            free = {name: value for name, value in choice.items() if len(candidates[name]) > 1 and "shape" in value}
            for refined in refine_inputs(free, outcome, list(SIDES), self._messages) if free else ():
                yield {**choice, **refined}
            # Operands that must match never get there one at a time.
            for values in list(candidates.values())[:1]:
                for value in values[:6]:
                    yield {name: value if value in candidates[name] else old for name, old in choice.items()}

        # One definition that nothing fits must leave time for the others.
        deadline = min(self._deadline, time.process_time() + self._seconds / 3)
        choice, outcome = search(
            candidates, attempt, alike, self._suspects, MOST_ATTEMPTS, lambda: time.process_time() < deadline
        )
        made = self._with(call, choice)
        is_solved = any(len(candidates[name]) > 1 and self._is_made_up(value) for name, value in choice.items())
        made["solved"] = is_solved or call.get("solved", False)
        _, lines, functions = ran[id(outcome)]
        is_telling = not outcome.skipped and (not only_if_further or bool(lines - reached))
        if is_telling and outcome.error:
            hooks.entered = set()
            is_telling = not self._is_ours(outcome.error) and self._forward_passes(model)
        # A call that is not kept gets no verdict.
        self._coverage.reached.reset(reached | (lines - self._raised_by(outcome)) if is_telling else reached)
        hooks.entered = entered | functions
        if is_telling:
            self.kept.append((made, outcome))
        return made, outcome

    def _forward_passes(self, model: Model) -> bool:
        """The inputs that we took for `forward`'s may be shorter than the project's, or lack what is no tensor."""
        if not self.forward or not self.forward["inputs"]:
            return True
        alone: Call = {"key": "", "callee": self.forward["callee"], "inputs": self.forward["inputs"]}
        return self._invoking.make(model, alone, self._seconds).passed

    def _is_made_up(self, value: Value) -> bool:
        is_forward_s = self.forward is not None and value in self.forward["inputs"].values()
        return not is_forward_s and not value.keys() & {"returned", "subject", "scratch"}

    def _with(self, call: Call, choice: Choice) -> Call:
        before = call.get("before", [])
        if self.forward and any("returned" in value for value in choice.values()) and self.forward not in before:
            before = [*before, self.forward]
        return {**call, "inputs": choice, "before": before}

    def _raised_by(self, outcome: Outcome) -> set[tuple[str, int]]:
        """A statement that only failed has not been seen to run."""
        frames = self._recorder.project.frames(outcome.error.__traceback__) if outcome.error else []
        return {
            (site["path"], statement.lineno)
            for site in frames
            for statement in self._coverage.watched.get(site["path"], [])
            if site["line"] in own_lines(statement)
        }

    def _is_ours(self, error: BaseException) -> bool:
        """Whether the project would have done something else first."""
        project = self._recorder.project
        frames = project.frames(error.__traceback__)

        def is_set_elsewhere(name: str) -> bool:
            for path in dict.fromkeys(
                [*(site["path"] for site in frames), *self._recorder.importer.loaded[:FILES_READ]]
            ):
                if name not in project.source(path):
                    continue
                running = [site["line"] for site in frames if site["path"] == path]
                for each in self._interests.in_file(path):
                    is_running = any(each.node.lineno <= line <= (each.node.end_lineno or 0) for line in running)
                    if each.node.name != "__init__" and not is_running and name in each.fills:
                        return True
                loose = [s for s in project.syntax(path).body if not isinstance(s, (ast.ClassDef, ast.FunctionDef))]
                if name in stored_by(node for statement in loose for node in ast.walk(statement)):
                    return True
            return False

        return bool(unset_global(error, project)) or is_unprepared(error, project, is_set_elsewhere)
