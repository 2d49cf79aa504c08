"""Takes the place of a use's last call, and tries the laws on it."""

from __future__ import annotations

import ast
import contextlib
import itertools
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from dgr_runner.laws.budget import Budget
from dgr_runner.laws.engine import LAWS, try_laws
from dgr_runner.laws.log import Log
from dgr_runner.laws.trial import Trial
from dgr_runner.laws.writing import steps_of
from dgr_runner.loading.project import Project
from dgr_runner.loading.rewrite import statements_at
from dgr_runner.observing.calls.calling import Calling, calling_of
from dgr_runner.observing.calls.frameworks import NONE
from dgr_runner.observing.calls.subject import WitnessCall
from dgr_runner.protocol import Execution, Outcome
from dgr_runner.reading.source import Source

HOOK = "_dgr_laws"
SHARE_FOR_LAWS = 1 / 3  # of the execution's time limit
# Nothing says that a function's first axis is a batch, or that its made-up values lie where they matter.
ONLY_FOR_MODELS = ("rows-apart", "matters")


@contextlib.contextmanager
def _trying() -> Iterator[None]:
    try:
        yield
    except Exception:
        traceback.print_exc()


class LawObserver:
    def __init__(self, project: Project, execution: Execution) -> None:
        self._source = Source(project)
        self._use, self._name = execution["witness"]["text"], execution["laws"]
        self._budget = Budget(execution["seconds"] * SHARE_FOR_LAWS)
        self._scope: dict[str, Any] = {}
        self._last: ast.Assign | None = None

    def watch(self, tree: ast.Module, module: ModuleType) -> ast.Module:
        vars(module)[HOOK] = self._scope
        for test in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
            calls = [step for step in test.body if isinstance(step, ast.Assign) and isinstance(step.value, ast.Call)]
            for last in [step for step in calls if ast.unparse(step.targets[0]) == "result"][-1:]:
                test.body[test.body.index(last) :] = statements_at(f"{HOOK}.update(globals(), **locals())", last)
                self._last = last
        return ast.fix_missing_locations(tree)

    def add_to(self, outcome: Outcome) -> None:
        last = self._last
        with _trying():  # it may be no call on arrays
            assert last and isinstance(last.value, ast.Call)
            tried = self._in_eval_mode(calling_of(last.value, self._scope))
            if tried is None:
                return
            subject, trial = tried
            probed = trial.log.result()
            for found in probed["observations"]:
                if "varied" in found:
                    ending = steps_of(found["varied"], subject.spelling(trial.data))
                    found["witness"] = subject.calling.witness(self._use, last, ending)
            outcome["probed"] = probed

    def _in_eval_mode(self, calling: Calling) -> tuple[WitnessCall, Trial] | None:
        """The call as it is, unless it fails, draws noise or mixes its samples, and stops that with a flag flipped."""
        mixing = []
        for each in itertools.chain([calling], calling.with_flags_flipped(self._scope)):
            with _trying():
                subject = WitnessCall(self._name, each, self._scope, self._source)
                trial = self._tried(subject)
                if trial.log.has("not-repeatable") or (trial.plain and trial.repeats()):
                    if not trial.log.has("batch-mixing"):
                        return subject, trial
                    mixing.append((subject, trial))
        return next(iter(mixing), None)

    def _tried(self, subject: WitnessCall) -> Trial:
        trial = Trial(subject, Log(self._source), self._budget)
        trial.follows_base = True
        try_laws(trial, LAWS[:1])
        # A model's other methods count as its calls if they run one of its layers.
        runs_layers = subject.calling.callee == "it" or any(step.built for step in trial.plain_steps)
        is_model = subject.calling.framework is not NONE and runs_layers
        laws = [law for law in LAWS[1:] if is_model or law.name not in ONLY_FOR_MODELS]
        try_laws(trial, laws if trial.plain else [])
        return trial
