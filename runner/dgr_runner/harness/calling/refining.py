"""What a failure says about the inputs to try next."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator

from dgr_runner.errors.table import Messages, Sign
from dgr_runner.harness.calling.inputs import LENGTHS, SAMPLES
from dgr_runner.harness.calling.layout_faults import misaligns_batch
from dgr_runner.harness.searching.search import Choice
from dgr_runner.protocol import Value
from dgr_runner.provenance.sizes import Origin
from dgr_runner.recipes.guesses import BATCH
from dgr_runner.recording.outcome import Outcome, failed_step

LARGEST_AXIS = 20000
LARGEST_SIDE = 640
MOST_ELEMENTS = 8_000_000
CLIPS = ((16, 224, 224), (32, 32, 32), (64, 64, 64))  # of video, and volumes
PATCH_COUNTS = (196, 197)  # a square, without and with a class token


def refine_inputs(choice: Choice, outcome: Outcome, sides: list[int], messages: Messages) -> Iterator[Choice]:
    refinements = itertools.chain(_as_tokens(choice, outcome, messages), _other_sizes(choice, outcome, sides))
    return (refined for refined in refinements if sum(map(_elements, refined.values())) <= MOST_ELEMENTS)


def _elements(value: Value) -> int:
    parts = [*value.get("items", []), *value.get("fields", {}).values(), *value.get("args", {}).values()]
    return math.prod(value.get("shape", [0])) + sum(map(_elements, parts))


def _as_tokens(choice: Choice, outcome: Outcome, messages: Messages) -> Iterator[Choice]:
    """An input that went straight into an embedding is one index for each sample, or a sequence of them."""
    step = failed_step(outcome)
    if step.get("op") != "embedding" or not messages.shows(outcome.error, Sign.WRONG_TYPE):
        return
    floats = [
        name for name, value in choice.items() if value.get("shape") == step["inputs"][0] and "dtype" not in value
    ]
    for names in (floats, *([name] for name in floats)):
        for shape in ([BATCH], step["inputs"][0][:2]):
            tokens: Value = {"shape": shape, "dtype": "int64", "high": 2}
            yield {**choice, **dict.fromkeys(names, tokens)}


def _other_sizes(choice: Choice, outcome: Outcome, sides: list[int]) -> Iterator[Choice]:
    sizes = outcome.disagreement
    if sizes and misaligns_batch(outcome):
        return
    for ours, theirs in ((sizes.actual, sizes.expected), (sizes.expected, sizes.actual)) if sizes else ():
        axes = [origin for origin in ours.ancestry() if origin.kind == "input" and not origin.label.endswith(":0")]
        source = ours.copied_from()
        if source.kind == "input" and theirs.value <= LARGEST_AXIS and source in axes:
            yield _resized(choice, [source], theirs.value, alike=True)
            yield _resized(choice, [source], theirs.value, alike=False)
        elif axes and ours.value and len({axis.value for axis in axes}) == 1:
            estimate = axes[0].value * (theirs.value / ours.value) ** (1 / len(axes))
            yield from (_resized(choice, axes, size, alike=True) for size in _near(estimate, sides, len(axes)))
    # Images and signals may simply be too small, or not of the size that an assertion names.
    quoted = [int(number) for number in re.findall(r"\b\d{2,3}\b", str(outcome.error))]
    if sizes is None or sizes.relation != "equal" or any(o.kind == "input" for o in sizes.actual.ancestry()):
        for name, value in choice.items():
            shape = value.get("shape", [])
            if len(shape) == 4 and shape[2] == shape[3] and "dtype" not in value:
                named = [side for side in quoted if side in sides]
                yield from (
                    _reshaped(choice, name, [*shape[:2], side, side]) for side in [*named, *sides[:4], 224, 128]
                )
            elif len(shape) == 5 and "dtype" not in value:
                yield from (_reshaped(choice, name, [*shape[:2], *clip]) for clip in CLIPS)
            elif len(shape) == 3 and shape[2] in SAMPLES and "dtype" not in value:
                yield from (_reshaped(choice, name, [*shape[:2], size]) for size in SAMPLES)
            elif len(shape) == 3 and shape[1] <= max(LENGTHS) and "dtype" not in value:
                axis = [Origin("input", shape[1], label=f"{name}:1")]
                yield from (_resized(choice, axis, length, alike=True) for length in PATCH_COUNTS)


def _reshaped(choice: Choice, name: str, shape: list[int]) -> Choice:
    """Inputs that had the same shape, such as a pair of frames, keep having it."""
    refined = {key: value.copy() for key, value in choice.items()}
    for value in refined.values():
        if value.get("shape") == choice[name]["shape"]:
            value["shape"] = shape
    return refined


def _near(estimate: float, sides: list[int], axes: int) -> list[int]:
    """Usual sizes first: 28 to 31 pixels may all fit a model made for 28."""
    usual = [size for size in (sides if axes > 1 else SAMPLES) if 0.7 < size / max(estimate, 1) < 1.4]
    usual.sort(key=lambda size: abs(size - estimate))
    exact = [round(estimate) + step for step in (0, 1, -1, 2, 4)]
    return [size for size in [*usual[:3], *exact] if 0 < size <= (LARGEST_SIDE if axes > 1 else LARGEST_AXIS)]


def _resized(choice: Choice, axes: list[Origin], size: int, alike: bool) -> Choice:
    """Sets those axes, and with `alike` every other that has their size, in whichever input."""
    places = {axis.label for axis in axes}
    old = axes[0].value

    def resize(name: str, value: Value) -> Value:
        if "items" in value:
            return {**value, "items": [resize(f"{name}[{index}]", item) for index, item in enumerate(value["items"])]}
        if "fields" in value:
            fields = enumerate(value["fields"].items())
            return {**value, "fields": {key: resize(f"{name}[{index}]", item) for index, (key, item) in fields}}
        if value.get("fill") == "lengths":
            return {**value, "high": size} if alike and value["high"] == old else value
        if "shape" not in value:
            return value
        shape = [
            size if f"{name}:{axis}" in places or (alike and current == old != BATCH) else current
            for axis, current in enumerate(value["shape"])
        ]
        return {**value, "shape": shape}

    return {name: resize(name, value) for name, value in choice.items()}
