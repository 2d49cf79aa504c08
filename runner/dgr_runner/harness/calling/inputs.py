"""Candidates for each input of a model, from what its source says, the parameter's name and the first layers."""

from __future__ import annotations

import inspect
import math
import re
from typing import Any

from dgr_runner.framework import Intake
from dgr_runner.harness.calling.shape_notes import ShapeNote, axis_role
from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import Value
from dgr_runner.reading.signatures import annotation_text, required
from dgr_runner.reading.usage import Usage
from dgr_runner.recipes.guesses import BATCH
from dgr_runner.recipes.values import recipe_for

LENGTHS = (8, 12, 20, 28, 36, 44)
SIDES = (32, 224, 64, 28, 128, 256, 96, 48, 112, 160, 192, 299, 384, 512, 16, 84)
SAMPLES = (160, 128, 256, 1024, 16000)
LARGEST_INPUT = 2_000_000  # values
FEATURE_CHANNELS = 32
FEATURE_SIDE = 16
GRID = 12  # the side of the map that a sequence of patches came from

SEQUENCE = re.compile(r"(optional\[|union\[)?(list|tuple|sequence)")
TENSOR_METHODS = {"shape", "size", "view", "to", "float", "reshape", "permute", "dim", "device", "dtype", "transpose"}


class InputSource:
    def __init__(self, intake: Intake, hinted_sides: list[int], parameters: list[str]) -> None:
        self.intake = intake
        self.length = next((length for length in LENGTHS if length not in intake.sizes), LENGTHS[0])
        self._takes_grid = any(name in vocabulary.PATCH_GRID for name in parameters)
        # Alone, `h` is more often a hidden state than a height.
        self._takes_sides = sum((name in vocabulary.HEIGHT_OR_WIDTH) for name in parameters) > 1
        if self._takes_sides or any(name in vocabulary.SIDES for name in parameters):
            self.length = GRID * GRID
        self._takes_signals = any("samples" in layout for layout in intake.layouts[:1])
        own = [size for name, size in intake.named.items() if name in vocabulary.INPUT_SIDE]
        # A block deep inside a model never sees the size of its images, which at its width would take seconds.
        channels = [
            axis for layout in intake.layouts[:1] if "side" in layout for axis in layout if isinstance(axis, int)
        ]
        if channels and channels[0] >= FEATURE_CHANNELS:
            hinted_sides = [FEATURE_SIDE, *hinted_sides]
        self.sides = list(dict.fromkeys([*(side for side in own if 4 <= side <= 1024), *hinted_sides, *SIDES]))

    def candidates(
        self, parameter: inspect.Parameter, is_first: bool, usage: Usage, notes: list[ShapeNote]
    ) -> list[Value]:
        name = parameter.name
        annotation = re.sub(r"\b(typing|collections\.abc)\.", "", annotation_text(parameter).lower())
        if plain := self._plain(name, annotation, usage, is_first):
            return plain
        tensors = self._tensors(name, is_first)
        noted = [self._noted(note, tensors) for note in notes]
        rank = len(notes[0].axes) if notes else len(usage.axes)
        if not rank and is_first and usage.attends and len(tensors[0]["shape"]) == 2 and "dtype" not in tensors[0]:
            rank = 3  # rows would pass too, as one sequence in which the samples see each other
        tensors.sort(key=lambda value: rank > 0 and len(value["shape"]) != rank)
        if usage.axes:
            noted.append(self._noted(ShapeNote(usage.axes), tensors))
        # A note's names are often too terse to beat what the layers themselves say.
        is_exact = any(note.dtype or any(map(str.isdigit, note.axes)) for note in notes)
        ahead = 0 if is_exact or len(tensors[0]["shape"]) != rank else 1
        tensors[ahead:ahead] = noted
        if usage.keys or annotation.startswith(("dict", "mapping")):
            return self._dictionaries(usage.keys, tensors)
        if (fields := self._fields(usage)) and not annotation:
            return [*tensors[:1], fields, *tensors[1:]]
        if name in vocabulary.LABELS and ("list[dict" in annotation or (usage.sequence and not usage.attributes)):
            objects: Value = {"fields": {key: self._tensors(key, False)[0] for key in ("boxes", "labels")}}
            objects["fields"]["labels"] = {"shape": [BATCH], "dtype": "int64", "high": 2}
            return [{"items": [objects] * 2}, {"items": [objects] * BATCH}, *tensors[:3]]
        lists = self._lists(name, tensors, usage, annotation)
        if SEQUENCE.match(annotation):
            return [*lists, *tensors[:3]]
        if usage.sequence and "tensor" not in annotation and not TENSOR_METHODS.intersection(usage.attributes):
            return [*lists[:3], *tensors[:2], *lists[3:], *tensors[2:]]
        optional: list[Value] = [] if is_first or parameter.default is None else [{"value": None}]
        numbers: list[Value] = [] if is_first or annotation else [{"value": 1}]
        return [*tensors[:2], *optional, *tensors[2:], *lists[:2], *numbers]

    def objects(self, types: list[Any], project: Project) -> list[Value]:
        """For an input annotated with one of the project's own containers, that container around made-up tensors."""
        cls = types[0] if len(types) == 1 and isinstance(types[0], type) and project.symbol(types[0]) else None
        symbol, fields = recipe_for(cls), required(cls) if cls else []
        if not symbol or not fields:
            return []
        found: list[Value] = []
        for first in self.candidates(fields[0], True, Usage(), [])[:3]:
            others = {field.name: self.candidates(field, False, Usage(), [])[0] for field in fields[1:]}
            if len(shape := first.get("shape", [])) == 4:
                pixels: Value = {"shape": [BATCH, *shape[2:]], "dtype": "bool", "fill": "padding"}
                others.update({name: pixels for name in others if name in vocabulary.MASK})
                others.update({name: {"value": [shape[2:]] * BATCH} for name in others if name.endswith("sizes")})
            found.append({**symbol, "args": {fields[0].name: first, **others}})
        return found

    def _plain(self, name: str, annotation: str, usage: Usage, is_first: bool) -> list[Value]:
        """Candidates for an input that is no tensor."""
        kind = re.sub(r"^optional\[(.*)\]$| \| none$", r"\1", annotation)
        unknown = not kind and not is_first and not usage.attributes
        values: list[object] = []
        if kind == "int" or (unknown and self._takes_sides and name in vocabulary.HEIGHT_OR_WIDTH):
            values = [GRID, self.sides[0]] if name in vocabulary.HEIGHT_OR_WIDTH else [self.length, 1, 0]
        elif re.fullmatch(r"(tuple|list|sequence)\[int.*|(torch\.)?size", kind) or (
            unknown and name in vocabulary.SIDES
        ):
            values = [[GRID, GRID], [self.sides[0]] * 2, [GRID] * 3, GRID]
        elif kind == "bool" or (unknown and name in vocabulary.CALL_SWITCH):
            values = [False, True]
        elif kind == "str" or (unknown and usage.strings):
            values = [*usage.strings[:3], ""]
        elif kind == "float":
            values = [1.0]
        elif name in vocabulary.DEVICE:
            values = ["cpu"]
        return [{"value": value, "tuple": True} if isinstance(value, list) else {"value": value} for value in values]

    def _lists(self, name: str, tensors: list[Value], usage: Usage, annotation: str) -> list[Value]:
        fixed = annotation.count("tensor") if annotation.startswith("tuple") else 0
        counts = list(dict.fromkeys([max(usage.length, fixed, 2), 4, 3, 1]))
        found: list[Value] = [{"items": [tensor] * count} for tensor in tensors[:2] for count in counts]
        shape = tensors[0]["shape"]
        if len(shape) == 4:
            # Feature maps from fine to coarse and back, and pictures that come without a batch axis.
            for count in counts[:3]:
                levels: list[Value] = [{"shape": [*shape[:2], 64 >> n, 64 >> n]} for n in range(count)]
                found += [{"items": levels}, {"items": levels[::-1]}]
            found.insert(0 if name in vocabulary.PICTURES else 1, {"items": [{"shape": shape[1:]}] * 2})
        return [{**value, "tuple": True} for value in found] if annotation.startswith("tuple") else found

    def _dictionaries(self, keys: list[str], tensors: list[Value]) -> list[Value]:
        names = list(dict.fromkeys(keys)) or ["0"]
        others = {key: self._tensors(key, False)[0] for key in names[1:]}
        firsts = [*self._tensors(names[0], True)[:3], *tensors[:2]]
        return [{"fields": {names[0]: first, **others}} for first in firsts]

    def _fields(self, usage: Usage) -> Value | None:
        """An object that carries tensors as attributes."""
        if not usage.attributes or TENSOR_METHODS.intersection(usage.attributes):
            return None
        return {"fields": {name: self._tensors(name, True)[0] for name in dict.fromkeys(usage.attributes)}}

    def _noted(self, note: ShapeNote, usual: list[Value]) -> Value:
        widths = [axis for layout in self.intake.layouts for axis in layout if isinstance(axis, int)]
        sizes = {"batch": BATCH, "length": self.length, "side": self.sides[0], "width": next(iter(widths), 64)}
        shape = [
            int(axis)
            if axis.isdigit()
            else self.intake.named.get(axis) or sizes[axis_role(axis, index, len(note.axes))]
            for index, axis in enumerate(note.axes)
        ]
        shape = [BATCH if axis_role(a, 1, 3) == "batch" else size for a, size in zip(note.axes, shape)]
        roles = [axis_role(axis, index, len(shape)) for index, axis in enumerate(note.axes)]
        shape = _bounded(shape, [role in ("side", "length") and not a.isdigit() for a, role in zip(note.axes, roles)])
        if note.dtype == "int64":
            return {"shape": shape, "dtype": "int64", "high": min(self.intake.vocabulary or 2, 50)}
        if note.dtype == "bool":
            return {"shape": shape, "dtype": "bool", "fill": "padded"}
        return {"shape": shape} if note.dtype else {**usual[0], "shape": shape}

    def _tensors(self, name: str, is_first: bool) -> list[Value]:
        length, high = self.length, min(self.intake.vocabulary or 2, 50)
        floats: list[Value] = [{"shape": self._shape(layout)} for layout in self.intake.layouts]
        tokens: list[Value] = [{"shape": shape, "dtype": "int64", "high": high} for shape in ([BATCH, length], [BATCH])]
        if name in vocabulary.MASK and not is_first:
            return self._masks(name in vocabulary.PADDING) + floats[:1]
        if name in vocabulary.LENGTHS and not is_first:
            longest = [SAMPLES[0], length] if self._takes_signals else [length, SAMPLES[0]]
            return [{"shape": [BATCH], "dtype": "int64", "high": high, "fill": "lengths"} for high in longest]
        if name in vocabulary.TIME and not is_first:
            return [tokens[1], {"shape": [BATCH]}, {"shape": [BATCH, 1]}, *floats]
        if name in vocabulary.LABELS and not is_first:
            labels: list[Value] = [{**token, "high": 2} for token in tokens]
            return (labels if self.intake.takes_tokens else labels[::-1]) + floats
        if name in vocabulary.ADJACENCY and not is_first:
            return [{"shape": [BATCH, BATCH]}, {"shape": [BATCH, length, length]}, *floats]
        if name in vocabulary.PATCH_GRID and not is_first:
            return [{"shape": [1, 3], "dtype": "int64", "high": GRID, "fill": "grid"}]
        if is_first and self._takes_grid:  # the patches of that grid, one to a row
            widths = [axis for layout in self.intake.layouts[:1] for axis in layout if isinstance(axis, int)]
            return [{"shape": [GRID * GRID, self.intake.patch or next(iter(widths), 64)]}, *floats]
        if name in vocabulary.BOXES:
            return [{"shape": [*lead, 4], "fill": "boxes"} for lead in ([BATCH], [BATCH, length])]
        if name in vocabulary.EDGES:
            return [{"shape": [2, length], "dtype": "int64", "high": BATCH}]
        if name in vocabulary.STATE and not is_first and (width := self.intake.named.get("hidden_size")):
            layers = self.intake.named.get("num_layers", 1)
            states: list[Value] = [{"shape": [*lead, width]} for lead in ([layers, BATCH], [layers, length], [BATCH])]
            return states + floats
        if name in vocabulary.PICTURES:
            floats.sort(key=lambda value: len(value["shape"]) < 4)
            return floats + tokens
        if name in vocabulary.IDS or (
            self.intake.vocabulary and (name in vocabulary.TOKENS or (is_first and self.intake.takes_tokens))
        ):
            return tokens + floats
        return floats + tokens

    def _masks(self, marks_padding: bool) -> list[Value]:
        length = self.length
        # Signals have their channels first, and are multiplied by their masks.
        signal: list[Value] = [{"shape": [BATCH, 1, SAMPLES[0]], "fill": "padded"}] if self._takes_signals else []
        return [
            *signal,
            {"shape": [BATCH, length], "dtype": "bool", "fill": "padding" if marks_padding else "padded"},
            {"shape": [length, length], "dtype": "bool", "fill": "causal"},
            {"shape": [BATCH, 1, 1, length], "dtype": "bool", "fill": "padded"},
            {"shape": [BATCH, length], "fill": "padded"},
            {"shape": [BATCH, 1, length, length], "fill": "causal"},
            {"shape": [BATCH, 1, length], "fill": "padded"},
        ]

    def _shape(self, layout: list[int | str]) -> list[int]:
        volume = layout.count("side") > 2
        free = {"batch": BATCH, "length": self.length, "side": self.sides[0], "samples": SAMPLES[0]}
        shape = [free[axis] if isinstance(axis, str) else axis for axis in layout]
        if volume or (layout.count("length") > 1 and self.length == GRID * GRID):
            small = 16 if volume else GRID
            shape = [small if axis in ("side", "length") else size for axis, size in zip(layout, shape)]
        return _bounded(shape, [axis in ("side", "length", "samples") for axis in layout])


def _bounded(shape: list[int], is_free: list[bool]) -> list[int]:
    """Sizes that are each plausible, such as 784 channels and a side of 784, may together fill the memory."""
    while math.prod(shape) > LARGEST_INPUT and any(free and size > 1 for size, free in zip(shape, is_free)):
        shape = [max(1, size // 2) if free else size for size, free in zip(shape, is_free)]
    return shape
