"""Candidates for the arguments of a method or function: from call sites, from `forward`, and then made up."""

from __future__ import annotations

import ast
import inspect
from dataclasses import dataclass, field

from dgr_runner.framework import Adapter, Intake
from dgr_runner.harness.building.sites import Sites
from dgr_runner.harness.calling.inputs import InputSource
from dgr_runner.harness.calling.shape_notes import shape_notes
from dgr_runner.harness.further.interests import Definition
from dgr_runner.harness.searching.search import Choice
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Function, Model
from dgr_runner.protocol import Value
from dgr_runner.reading.signatures import alternatives, annotation_text, required
from dgr_runner.reading.syntax import words_in
from dgr_runner.reading.usage import Usage, usages_in
from dgr_runner.recipes.guesses import BATCH, BY_NAME, WIDTH, guesses
from dgr_runner.recording.recorder import Recorder

TURNS = 2
CLASSES = 10
NO_LAYERS: list[list[int | str]] = [
    ["batch", CLASSES],
    ["batch", "length", WIDTH],
    ["batch", 3, "side", "side"],
    ["batch", 4, "length", 16],
    ["batch"],
]


@dataclass
class Known:
    """What a model's main call has shown."""

    model: Model = None
    inputs: Choice = field(default_factory=dict)
    outputs: list[Value] = field(default_factory=list)  # recipes for what it returned, and for the parts of that
    output_names: dict[str, int] = field(default_factory=dict)


class Arguments:
    def __init__(self, recorder: Recorder, adapter: Adapter, known: Known) -> None:
        self._project = recorder.project
        self._known = known
        self._sites = Sites(self._project, recorder.job["related"], lambda _: {})
        self._tensor = adapter.make_tensor([1], "float32", 2, "")
        has_model = known.model is not None
        self.intake = adapter.intake(known.model) if has_model else Intake(NO_LAYERS, CLASSES, False, set())

    def needed(self, function: Function, definition: Definition) -> dict[str, list[Value]] | None:
        """Nothing if one of them is an object that we cannot make."""
        parameters = [each for each in required(function) if each.name != "self"]
        found = {each.name: self.of(each, function, definition) for each in parameters}
        return found if all(found.values()) else None

    def of(self, parameter: inspect.Parameter, function: Function, definition: Definition) -> list[Value]:
        name, annotation, known = parameter.name, annotation_text(parameter), self._known
        usage = usages_in(function, self._project).get(name, Usage())
        if name in vocabulary.MODEL:
            return [{"subject": True}] if known.model is not None else []
        if name in vocabulary.FILE and name != "name":
            return [{"scratch": True}]
        if name in definition.counts() and not usage.attributes and not usage.sequence:
            return guesses(TURNS)
        names = [each.name for each in required(function) if each.name not in vocabulary.MODEL and each.name != "self"]
        source = InputSource(self.intake, [], names)
        first = next(iter(known.inputs.values()), Value())
        source.length = first["shape"][1] if len(first.get("shape", [])) in (2, 3) else source.length
        objects = source.objects(alternatives(parameter.annotation, function), self._project)
        is_foreign = usage.called or any(not hasattr(self._tensor, word) for word in usage.attributes)
        if objects or (is_foreign and not usage.keys):
            return objects
        is_first = names[:1] == [name]
        made_up = source.candidates(parameter, is_first, usage, shape_notes(function, self._project).get(name, []))
        if name in vocabulary.BATCH_OF_DATA and not usage.attributes and not usage.keys:
            return self._batches(first, source) + made_up
        tensors: list[Value] = [known.inputs[name]] if name in known.inputs else []
        if usage.length > 1 and not is_first and any("None" in ast.unparse(test) for test in definition.tests):
            tensors.append({"value": [None] * usage.length, "tuple": True})  # a cache starts with empty places
        tensors += [{"returned": [known.output_names[name]]}] if name in known.output_names else []
        tensors += [first] if first and is_first else []
        tensors += [*made_up[:1], *known.outputs] if name in vocabulary.LABELS else [*known.outputs, *made_up[:1]]
        tensors += [first] * bool(first) + made_up[1:]
        is_tensor = usage.attributes or usage.keys or "Tensor" in annotation or name in known.inputs
        plain = [] if is_tensor else self._plain(name, function, usage)
        plain += [value for value in made_up if annotation and "shape" not in value and value.get("value") is not None]
        values = [*plain, *tensors, *([] if is_tensor else guesses(2, 0.5))]
        return [value for index, value in enumerate(values) if value not in values[:index]]

    def _plain(self, name: str, function: Function, usage: Usage) -> list[Value]:
        written = [value for value in self._sites.values(function, name) if "value" in value]
        own = guesses(self.intake.named[name]) if name in self.intake.named else []
        usual = [value for names, value in BY_NAME if name in names and name not in vocabulary.TOKENS][:1]
        is_size = name in vocabulary.SIZE or name in vocabulary.LONGEST_SEQUENCE or name in vocabulary.SEQUENCE_LENGTH
        return [*own, *written, *guesses(*usage.strings[:3], *usual, *[8] * is_size)]

    def _batches(self, first: Value, source: InputSource) -> list[Value]:
        """Inputs with their labels, or else the samples that a collate function gets."""
        labels = source.candidates(inspect.Parameter("y", inspect.Parameter.KEYWORD_ONLY), False, Usage(), [])[:2]
        pairs: list[Value] = [{"items": [first, label]} for label in [*labels, first]] if first else []
        rows: list[Value] = [{"shape": [length], "dtype": "int64", "high": CLASSES} for length in (5, 8, 6)]
        images: list[Value] = [{"shape": [3, 8, 8]}] * BATCH
        samples: list[Value] = [
            {"items": [{"items": [sample, {"value": 1}], "tuple": True} for sample in some]} for some in (rows, images)
        ]
        return [*pairs, *[first] * bool(first), *samples, {"items": rows}, {"items": [{"items": [r, r]} for r in rows]}]

    def options(self, parameter: inspect.Parameter, function: Function, definition: Definition) -> list[list[Value]]:
        """The values of an optional argument that are each worth a call, each with others to fall back on."""
        default, name = parameter.default, parameter.name
        if isinstance(default, bool):
            return [[{"value": not default}]]
        compared = [
            node.value
            for test in definition.tests
            for comparison in ast.walk(test)
            if isinstance(comparison, ast.Compare) and name in words_in(comparison.left)
            for node in ast.walk(comparison)
            if isinstance(node, ast.Constant) and type(node.value) in (str, int, float)
        ]
        if strings := [value for value in compared if isinstance(value, str)]:
            return [[{"value": value}] for value in dict.fromkeys(strings) if value != default]
        numbers = [value for value in compared if isinstance(value, (int, float))]
        if isinstance(default, float):
            return [guesses(value) for value in dict.fromkeys([0.5, *numbers]) if value != default][:2]
        if isinstance(default, int):
            return [guesses(value) for n in numbers[:1] for value in (n, n + 1) if value != default]
        if default is not None:
            return []
        if name in definition.selects_with():
            return [guesses(2)]
        return [values] if (values := self.of(parameter, function, definition)) else []
