"""Candidates for each input of a model, from the parameter's name and the model's first layers."""

from __future__ import annotations

import inspect
import re

from dgr_runner.adapters.base import Intake
from dgr_runner.harness.arguments import annotation_text
from dgr_runner.protocol import Value

BATCH = 3
LENGTHS = (8, 12, 20, 28, 36, 44)
SIDES = (32, 224, 64, 28, 128, 256, 96, 48, 112, 160, 192, 299, 384, 512, 16, 84)
SAMPLES = (160, 128, 256, 1024, 16000)

MASK = re.compile(r"mask")
LENGTH = re.compile(r"lengths?$|lens?$")
TOKENS = re.compile(r"ids?$|idx|index|indices|tokens?$|words|text|^(src|tgt|trg|seq|user|item)s?$")
LABELS = re.compile(r"labels?$|targets?$|^y$|class")
TIME = re.compile(r"^(t|time|timesteps?|steps?|sigmas?)$")


class InputSource:
    def __init__(self, intake: Intake, hinted_sides: list[int]) -> None:
        self.intake = intake
        self.length = next((length for length in LENGTHS if length not in intake.sizes), LENGTHS[0])
        self.sides = list(dict.fromkeys([*hinted_sides, *SIDES]))

    def candidates(self, parameter: inspect.Parameter, is_first: bool) -> list[Value]:
        name, annotation = parameter.name.lower(), annotation_text(parameter).lower()
        if plain := {"int": [self.length, 1], "float": [1.0], "bool": [False, True], "str": [""]}.get(annotation):
            return [{"value": value} for value in plain]
        tensors = self._tensors(name, is_first)
        lists: list[Value] = [{"items": [tensors[0]] * count} for count in (2, 3, 4)]
        if re.match(r"(typing\.)?(list|tuple|sequence)", annotation):
            return lists
        optional: list[Value] = [] if is_first or parameter.default is None else [{"value": None}]
        return [*tensors[:2], *optional, *tensors[2:], *lists[:1]]

    def _tensors(self, name: str, is_first: bool) -> list[Value]:
        length, high = self.length, min(self.intake.vocabulary or 2, 50)
        floats: list[Value] = [{"shape": self._shape(layout)} for layout in self.intake.layouts]
        tokens: list[Value] = [{"shape": shape, "dtype": "int64", "high": high} for shape in ([BATCH, length], [BATCH])]
        if MASK.search(name) and not is_first:
            return self._masks("pad" in name) + floats[:1]
        if LENGTH.search(name) and not is_first:
            return [{"shape": [BATCH], "dtype": "int64", "high": length, "fill": "lengths"}]
        if TIME.match(name) and not is_first:
            return [tokens[1], {"shape": [BATCH]}, {"shape": [BATCH, 1]}, *floats]
        if LABELS.search(name) and not is_first:
            labels: list[Value] = [{**token, "high": 2} for token in tokens]
            return (labels if self.intake.takes_tokens else labels[::-1]) + floats
        if self.intake.vocabulary and (TOKENS.search(name) or (is_first and self.intake.takes_tokens)):
            return tokens + floats
        return floats + (tokens if self.intake.vocabulary else [])

    def _masks(self, marks_padding: bool) -> list[Value]:
        length = self.length
        return [
            {"shape": [BATCH, length], "dtype": "bool", "fill": "padding" if marks_padding else "padded"},
            {"shape": [length, length], "dtype": "bool", "fill": "causal"},
            {"shape": [BATCH, 1, 1, length], "dtype": "bool", "fill": "padded"},
            {"shape": [BATCH, length], "fill": "padded"},
            {"shape": [BATCH, 1, length, length], "fill": "causal"},
        ]

    def _shape(self, layout: list[int | str]) -> list[int]:
        volume = layout.count("side") > 2
        free = {"batch": BATCH, "length": self.length, "side": 16 if volume else self.sides[0], "samples": SAMPLES[0]}
        return [free[axis] if isinstance(axis, str) else axis for axis in layout]
