"""Chooses the further calls: for changed lines that have not run, and for what depends on the change."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from typing import Any

from dgr_runner.framework import Adapter, Invoker
from dgr_runner.harness.building.arguments import ArgumentSource
from dgr_runner.harness.coverage import Coverage
from dgr_runner.harness.further.arguments import Arguments, Known
from dgr_runner.harness.further.attempts import Attempts
from dgr_runner.harness.further.interests import Definition, Interests, with_users
from dgr_runner.harness.further.invoking import Invoking, parts_of
from dgr_runner.harness.searching.search import Choice
from dgr_runner.harness.variants import conditions_around
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Function
from dgr_runner.protocol import Call, Callee, Site, Turn, Value
from dgr_runner.reading.signatures import parameters_of, required
from dgr_runner.reading.syntax import words_in
from dgr_runner.recipes.values import recipe_for
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Recorder

MOST_OPTIONS = 6
SHORT, LONG = 7, 16
LONGEST = 2048
ENTRIES = ("forward", "__call__")
STEPS_OF_A_TRAINER = ("training_step", "validation_step", "test_step")


class FurtherCalls:
    """Those of one model, or with `Known()` those that need none."""

    def __init__(
        self,
        recorder: Recorder,
        adapter: Adapter,
        invoker: Invoker,
        coverage: Coverage,
        interests: Interests,
        attempts: Attempts,
    ) -> None:
        self._recorder = recorder
        self._adapter = adapter
        self._invoker = invoker
        self._coverage = coverage
        self._interests = interests
        self._attempts = attempts
        self._invoking = Invoking(recorder, adapter, invoker, coverage.hooks)
        self._wanted = recorder.job["further"]
        self._covered = {(site["path"], site["line"]) for site in self._wanted["covered"]}
        self._known = Known()
        self._subject = ""
        self._arguments: Arguments | None = None

    @property
    def arguments(self) -> Arguments:
        self._arguments = self._arguments or Arguments(self._recorder, self._adapter, self._known)
        return self._arguments

    def of_model(self, subject: str, model: Any, inputs: Choice, main: Outcome) -> None:
        owners: dict[type, str] = {}
        for name, part in self._invoker.parts(model).items():
            owners.setdefault(type(part), name)
        methods = [(name, cls, each) for cls, name in owners.items() for each in self._interests.of_class(cls)]
        definitions = [each for _, _, each in methods]
        direct = self._interests.touched() | set(self._wanted["touched"])
        touched = with_users(direct, definitions)
        forward = next((each for name, _, each in methods if not name and each.node.name in ENTRIES), None)
        inputs = _shortened(inputs, main)
        count = len(parts_of(main.outputs))
        outputs: list[Value] = [{"returned": [index]} for index in range(min(count, 4))] or [{"returned": []}]
        names = forward.returned_names() if forward and count else {}
        self._known, self._subject = Known(model, inputs, outputs if main.passed else [], names), subject
        self._arguments = None
        self._attempts.forward = Turn(callee=_callee(forward, ""), inputs=inputs) if forward else None
        if forward and inputs:
            concerned = [each for each in definitions if each.changed or each.reads & direct]
            self._vary_forward(
                forward, concerned + [each for each in self._interests.changed() if not each.owner], count
            )

        # One that the model's own code calls gets its real arguments there, so its callers go first.
        def is_inner(each: Definition) -> bool:
            return any(each.node.name in other.reads for other in definitions if other is not each)

        def standing(each: Definition) -> tuple[bool, ...]:
            return is_inner(each), not each.changed, not each.reads & (direct - {"forward"})

        seen: set[tuple[str, str]] = set()
        for part, cls, each in sorted(methods, key=lambda method: standing(method[2])):
            is_overridden = (part, each.node.name) in seen
            seen.add((part, each.node.name))
            if is_overridden or not self._is_callable(each, cls):
                continue
            is_dependent = each.reads & touched and f"{each.path}:{each.name}" not in self._wanted["called"]
            if self._is_unentered(each) or (not is_inner(each) and (is_dependent or self._open_lines(each))):
                self._explore(each, _callee(each, part))
        for each in self._loose_definitions():
            if any(argument.arg in vocabulary.MODEL for argument in each.node.args.args) or self._takes_outputs(each):
                self._explore(each, _callee(each))

    def without_model(self) -> None:
        self._known, self._arguments, self._attempts.forward = Known(), None, None
        for each in self._loose_definitions():
            self._subject = each.name
            self._explore(each, _callee(each))

    def _takes_outputs(self, definition: Definition) -> bool:
        return bool(self._known.outputs) and definition.node.name in vocabulary.LOSS

    def _loose_definitions(self) -> Iterator[Definition]:
        """Functions and the methods of plain classes that work on tensors, and whose changed lines have not run."""
        changed = [each for each in self._interests.changed() if each.path in self._recorder.importer.loaded]
        # A caller goes first, since it may run the others.
        for each in sorted(changed, key=lambda one: any(one.node.name in other.reads for other in changed)):
            if not self._open_lines(each) or not each.node.args.args or each.node.name.startswith("test"):
                continue
            if each.owner and not self._is_plain(self._invoking.defined(each.path, each.owner)):
                continue
            neighbours = self._interests.in_file(each.path)
            is_used = any(each.node.name in other.reads for other in neighbours)
            alike = [other for other in neighbours if other.owner == each.owner] if each.owner else [each]
            computes = self._invoker.works_on_tensors({word for other in alike for word in words_in(other.node)})
            if computes and self._is_callable(each, object) and (self._is_unentered(each) or not is_used):
                yield each

    def _is_plain(self, cls: object) -> bool:
        return isinstance(cls, type) and all(map(self._recorder.project.symbol, cls.__mro__[:-1]))

    def _is_callable(self, definition: Definition, cls: type) -> bool:
        name, project = definition.node.name, self._recorder.project
        # What a library calls, it calls in a state of its own making.
        is_hook = any(name in vars(base) and not project.symbol(base) for base in cls.__mro__)
        is_special = name.startswith("__") and name != "__call__"
        decorators = {word for decorator in definition.node.decorator_list for word in words_in(decorator)}
        # An import may take seconds, and must not be cut short.
        imports = any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in definition.nodes)
        is_method = not decorators & {"classmethod", "property", "cached_property", "setter", "contextmanager"}
        return (not is_hook or name in STEPS_OF_A_TRAINER) and is_method and not (is_special or imports)

    def _open_lines(self, definition: Definition) -> list[Site]:
        places = {(definition.path, each.lineno) for each in definition.changed}
        return [{"path": path, "line": line} for path, line in places - self._coverage.hooks.reached - self._covered]

    def _is_unentered(self, definition: Definition) -> bool:
        was_entered = (definition.path, definition.node.lineno) in self._coverage.hooks.entered
        return not was_entered and bool(self._open_lines(definition))

    def _call(self, callee: Callee, training: bool) -> Call:
        name = callee["name"].rpartition(".")[2]
        key = ".".join(filter(None, [self._subject, callee["part"], name])) if "part" in callee else callee["name"]
        return {"key": f"{key}()", "subject": self._subject, "callee": callee, "training": training, "varied": True}

    def _explore(self, definition: Definition, callee: Callee) -> None:
        model = self._known.model
        function = self._attempts.has_time() and self._invoking.find(model, callee)
        candidates = self.arguments.needed(function, definition) if function else None
        if not function or candidates is None:
            return
        if "self" in parameters_of(function):
            candidates["self"] = self._instances(definition)
            if not candidates["self"]:
                return
        name = definition.node.name
        trains = name in vocabulary.LOSS or name in vocabulary.TRAINS or "backward" in definition.reads
        call, outcome = self._attempts.solve(model, self._call(callee, trains or model is None), candidates)
        if not outcome.passed:
            return
        if "training" in self._guard_words(definition):
            self._attempts.make(model, _varied(call, "in the other mode", training=not call["training"]))
        self._try_options(definition, function, call, outcome)
        self._try_draws(call, [definition])
        self._try_longer(call, [definition])
        if definition.stores and any("shape" in value for value in call["inputs"].values()):
            self._attempts.make(model, _again(call))

    def _instances(self, definition: Definition) -> list[Value]:
        cls = self._invoking.defined(definition.path, definition.owner)
        symbol, job = recipe_for(cls), self._recorder.job
        found = ArgumentSource(self._recorder.project, job["related"], job["build"]["framework"]).candidates(cls)
        chosen = {name: values[0] for name, values in found.items() if values and values[0]}
        return [{**symbol, "args": chosen, "guessed": True}] if symbol else []

    def _guards(self, *definitions: Definition) -> list[ast.expr]:
        return conditions_around(self._recorder.project, [s for each in definitions for s in self._open_lines(each)])

    def _guard_words(self, *definitions: Definition) -> set[str]:
        return {word for test in self._guards(*definitions) for word in words_in(test)}

    def _try_options(self, definition: Definition, function: Function, call: Call, outcome: Outcome) -> None:
        model, changed = self._known.model, self._interests.changed()
        read = {getattr(node, "id", "") for node in definition.changed_nodes}
        words = self._guard_words(*changed) | read | {w for test in definition.tests for w in words_in(test)}
        optional = [p for p in parameters_of(function).values() if p.name not in call["inputs"] and p.name in words]
        optional.sort(key=lambda parameter: parameter.name not in self._guard_words(definition) | read)
        fixed = {name: [value] for name, value in call["inputs"].items()}
        tried = [(p.name, values) for p in optional for values in self.arguments.options(p, function, definition)]
        together: Choice = {}
        for name, values in tried[:MOST_OPTIONS]:
            is_choice = len(values) == 1 and not values[0].get("guessed") and "value" in values[0]
            label = (
                f"with {name}={values[0]['value']!r}" if len(values) == 1 and "value" in values[0] else f"with {name}"
            )
            varied = _varied(call, label, variation="choice" if is_choice else "optional-input")
            made, result = self._attempts.solve(model, varied, {**fixed, name: values})
            if result.passed:
                together.setdefault(name, made["inputs"][name])
        if len(together) > 1 and self._open_lines(definition):
            self._attempts.solve(model, _varied(call, "with its options"), {**fixed, **_fixed(together)})
        axes = [size for step in outcome.steps if "output" in step for size in step["output"]["shape"]]
        for name in sorted(definition.selects_with() & set(parameters_of(function))) if axes else ():
            given = {**call["inputs"], **together}.get(name, {}).get("value", parameters_of(function)[name].default)
            if type(given) is int:
                beyond: Choice = {**call["inputs"], name: {"value": max(axes) + 1, "guessed": True}}
                self._attempts.make(model, _varied(call, f"with {name} beyond the axis", inputs=beyond))

    def _try_draws(self, call: Call, concerned: list[Definition]) -> None:
        drawing = [each for each in concerned if each.draws_a_branch()]
        for draws in ("low", "high") if drawing else ():
            self._attempts.make(self._known.model, _varied(call, f"with {draws} draws", draws=draws, training=True))

    def _try_longer(self, call: Call, concerned: list[Definition]) -> None:
        """A length past the bound that a guard compares with."""
        first = next((value["shape"] for value in call["inputs"].values() if "shape" in value), [])
        tests = [test for test in self._guards(*concerned) if isinstance(test, ast.Compare)]
        if len(first) not in (2, 3) or not tests:
            return
        named = self.arguments.intake.named
        sides = [side for test in tests for side in (test.left, *test.comparators)]
        bounds = [named.get(getattr(side, "attr", ""), getattr(side, "value", None)) for side in sides]
        for bound in sorted({bound for bound in bounds if type(bound) is int and first[1] <= bound < LONGEST})[:2]:
            longer = _with_length(call["inputs"], first[1], bound + 1)
            self._attempts.make(self._known.model, _varied(call, f"with length {bound + 1}", inputs=longer), True)

    def _try_shorter(self, call: Call, concerned: list[Definition]) -> None:
        """An axis that fills the bound of an assertion, made one shorter."""
        named = self.arguments.intake.named
        bounds = {named.get(name, 0) for each in concerned if each.changed for name in each.upper_bounds()}
        for name, value in list(call["inputs"].items())[:1]:
            shape = value.get("shape", [])
            for axis in [axis for axis, size in enumerate(shape) if axis and size > 2 and size in bounds][:1]:
                shorter: Choice = {name: {**value, "shape": [*shape[:axis], shape[axis] - 1, *shape[axis + 1 :]]}}
                if len(call["inputs"]) == 1 and shape.count(shape[axis]) == 1:
                    label = f"with {shape[axis] - 1} on axis {axis}"
                    self._attempts.make(
                        self._known.model, _varied(call, label, inputs=shorter, variation="admitted-size")
                    )

    def _try_uneven_sides(self, call: Call, concerned: list[Definition]) -> None:
        """Code that pads or resizes by what it measures has nothing to do on an even square."""
        if not any(each.fits_sizes() for each in concerned):
            return
        images = {name: value for name, value in call["inputs"].items() if len(value.get("shape", [])) > 3}
        taller: Choice = {
            name: {**value, "shape": [*value["shape"][:-2], value["shape"][-2] + 1, value["shape"][-1]]}
            for name, value in images.items()
        }
        if taller:
            self._attempts.make(
                self._known.model, _varied(call, "with one more row", inputs={**call["inputs"], **taller})
            )

    def _vary_forward(self, forward: Definition, concerned: list[Definition], returned: int) -> None:
        model, inputs = self._known.model, self._known.inputs
        concerned = [each for each in concerned if each.node.name != "__init__"]
        is_done = f"{forward.path}:{forward.name}" in self._wanted["called"]
        if not concerned or (is_done and not any(map(self._open_lines, concerned))):
            return
        function = model.forward
        if any(each.name not in inputs for each in required(function)):
            return
        call: Call = {**self._call(_callee(forward, ""), False), "inputs": inputs}
        self._try_draws(call, concerned)
        self._try_longer(call, concerned)
        self._try_shorter(call, concerned)
        self._try_uneven_sides(call, concerned)
        words = {word for each in concerned for test in each.tests for word in words_in(test)}
        optional = [p for p in parameters_of(function).values() if p.default is not inspect.Parameter.empty]
        for parameter in [p for p in optional if p.name in words][:MOST_OPTIONS]:
            name = parameter.name
            if parameter.default is None and returned > 1 and name not in vocabulary.TARGET:
                self._feed_back(call, name, returned)
            elif isinstance(parameter.default, (bool, str)):
                owner = next(each for each in concerned if any(name in words_in(test) for test in each.tests))
                for (value,) in self.arguments.options(parameter, function, owner)[:3]:
                    varied = _varied(call, f"with {name}={value['value']!r}", variation="choice", before=self._resets())
                    made, outcome = self._attempts.solve(model, varied, {**_fixed(inputs), name: [value]})
                    if outcome.passed and any(each.stores for each in concerned):
                        self._attempts.make(model, _again(made))

    def _feed_back(self, call: Call, name: str, returned: int) -> None:
        if name in vocabulary.MASK:
            return
        places = [[index] for index in range(min(returned, 4) - 1, 0, -1)] + [[*range(1, returned)]] * (returned > 2)
        states: list[Value] = [{"returned": place} for place in places]
        varied = _varied(call, f"with its own result as {name}")
        self._attempts.solve(self._known.model, varied, {**_fixed(call["inputs"]), name: states})

    def _resets(self) -> list[Turn]:
        """A script may have left a cache filled, at its own batch size."""
        return [
            Turn(callee=_callee(each, ""), inputs={})
            for each in self._interests.of_class(type(self._known.model))
            if each.node.name in vocabulary.RESETS_STATE and len(each.node.args.args) == 1
        ][:1]


def _callee(definition: Definition, part: str | None = None) -> Callee:
    name = definition.name if part is None else definition.name.replace(".__call__", ".forward")
    callee: Callee = {"path": definition.path, "name": name}
    return callee if part is None else {**callee, "part": part}


def _fixed(inputs: Choice) -> dict[str, list[Value]]:
    return {name: [value] for name, value in inputs.items()}


def _varied(call: Call, how: str, **fields: Any) -> Call:
    varied: Any = {**call, "key": f"{call['key']} {how}", **fields}
    return varied  # type: ignore[no-any-return]


def _again(call: Call) -> Call:
    turns = [*call.get("before", []), {"callee": call["callee"], "inputs": call["inputs"]}]
    return _varied(call, "a second time", before=turns, variation="second-call")


def _shortened(inputs: Choice, main: Outcome) -> Choice:
    """A script may fill the whole context with tokens, which takes time and leaves no room to go on from them."""
    shape = next(iter(inputs.values()), Value()).get("shape", [])
    takes_tokens = len(shape) == 2 and any(step["op"] == "embedding" for step in main.steps[:8])
    is_flattened = any(step["op"] == "flatten" for step in main.steps[:8])
    return _with_length(inputs, shape[1], SHORT) if takes_tokens and not is_flattened and shape[1] > LONG else inputs


def _with_length(inputs: Choice, old: int, new: int) -> Choice:
    def resized(value: Value) -> Value:
        shape = value.get("shape", [])
        return {**value, "shape": [shape[0], new, *shape[2:]]} if shape[1:2] == [old] else value

    return {name: resized(value) for name, value in inputs.items()}
