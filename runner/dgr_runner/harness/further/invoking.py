"""Makes a further call from its plain data, and leaves the model as it was."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import tempfile
from typing import Any

from dgr_runner.framework import Adapter, Invoker
from dgr_runner.harness.further.state import put_back
from dgr_runner.harness.scripts.hooks import Finished, Hooks
from dgr_runner.loading.absent import Absent, Interrupted
from dgr_runner.opaque import Function, Model
from dgr_runner.protocol import Call, Callee, Probed, Value
from dgr_runner.reading.signatures import keywords_name, parameters_of, required
from dgr_runner.recipes.values import realise
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Recorder
from dgr_runner.time_limit import TooLong, within
from dgr_runner.witness.executor import seed_with


class NoSuchCall(BaseException):
    """This side of the change lacks the definition, or its parameters are others."""


class Invoking:
    def __init__(self, recorder: Recorder, adapter: Adapter, invoker: Invoker, hooks: Hooks) -> None:
        self._recorder = recorder
        self._adapter = adapter
        self._invoker = invoker
        self._hooks = hooks

    def find(self, model: Model, callee: Callee) -> Function | None:
        if "part" in callee:
            part = self._invoker.parts(model).get(callee["part"])
            found = getattr(part, callee["name"].rpartition(".")[2], None)
        else:
            found = self.defined(callee["path"], callee["name"])
        return found if callable(found) and not isinstance(found, Absent) else None

    def defined(self, path: str, name: str) -> Any:
        filename = self._recorder.project.absolute(path)
        spaces = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()) if inspect.ismodule(module))
        first, *rest = name.split(".")
        found = next((space.get(first) for space in spaces if space.get("__file__") == filename), None)
        return functools.reduce(lambda holder, word: getattr(holder, word, None), rest, found)

    def make(self, model: Model, call: Call, seconds: float) -> Outcome:
        recorder, outcome = self._recorder, Outcome(model)
        before = recorder.classes, recorder.calling, recorder.building, list(recorder.models)
        recorder.classes = outcome.classes
        recorder.take_steps()
        self._adapter.seed()
        seed_with(0)
        self._hooks.draws.forced = call.get("draws")
        try:
            tensors, rest = self._invoker.keeping_tensors(model), put_back(model, self._adapter, recorder.project)
            with tensors, rest, within(seconds):
                self._take_turns(model, call, outcome)
        except TooLong:
            outcome.skipped = {"kind": "stopped", "reason": "the call takes too long"}
        except (NoSuchCall, Finished, Interrupted):
            outcome.skipped = {"kind": "not-called", "reason": "it cannot be called so"}
        except (Exception, SystemExit) as error:
            outcome.failed_with(error)
        self._hooks.draws.forced = None
        recorder.classes, recorder.calling, recorder.building, recorder.models[:] = before
        outcome.progress = recorder.progress
        outcome.steps = recorder.take_steps()
        return outcome

    def behaviour(self, model: Model, call: Call, seconds: float) -> Probed:
        def outputs(training: bool = False) -> object:
            outcome = self.make(model, {**call, "training": True} if training else call, seconds)
            if not outcome.passed:
                raise RuntimeError("the call does not pass with other weights")
            return outcome.outputs

        return self._invoker.behaviour_of(model, outputs)

    def _take_turns(self, model: Model, call: Call, outcome: Outcome) -> None:
        turns = [(turn["callee"], turn["inputs"]) for turn in call.get("before", [])]
        instance: dict[str, Any] = {}  # a plain class is built once for all turns
        returned = None
        for callee, inputs in [*turns, (call["callee"], call["inputs"])]:
            function = self.find(model, callee)
            accepted = parameters_of(function)
            is_known = set(inputs) <= set(accepted) or keywords_name(function)
            if not function or not is_known or any(each.name not in inputs for each in required(function)):
                raise NoSuchCall
            values = {n: instance.get(n) or self._realise(n, recipe, model, returned) for n, recipe in inputs.items()}
            instance = {name: value for name, value in values.items() if name == "self"}
            # A decorator may want by position what the function itself would take by name.
            leading = [p.name for p in required(function) if p.kind is not p.KEYWORD_ONLY]
            outcome.inputs = tuple(values.pop(name) for name in leading), values
            self._recorder.progress = 0  # what leads up to a call is no sign that its arguments fit
            args, kwargs = self._recorder.prepare_inputs(outcome.inputs)
            returned = self._invoker.invoke(model, function, args, kwargs, call.get("training", False))
        outcome.outputs = returned

    def _realise(self, name: str, recipe: Value, model: Model, returned: Any) -> Any:
        if recipe.get("subject"):
            return model
        if recipe.get("scratch"):
            return os.path.join(tempfile.mkdtemp(), "file")
        if "returned" not in recipe:
            return realise(name, recipe, self._adapter)
        try:
            parts = [parts_of(returned)[index] for index in recipe["returned"]]
        except IndexError:
            raise NoSuchCall from None
        return returned if not parts else parts[0] if len(parts) == 1 else tuple(parts)


def parts_of(returned: object) -> list[Any]:
    if isinstance(returned, dict):
        return list(returned.values())
    return list(returned) if isinstance(returned, (tuple, list)) else []
