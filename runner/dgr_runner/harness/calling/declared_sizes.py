"""The sizes that a script declares for its data, such as `--crop 32`. They still hold when the data is absent."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dgr_runner.harness.calling.inputs import LENGTHS, SAMPLES
from dgr_runner.harness.searching.search import Choice
from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import DeclaredSize, Value

LARGEST = {"side": 320, "length": 512, "width": 4096}
# By the axis that they set. Where a script has several, the one whose name comes first decides.
NAMES = [
    ("side", vocabulary.CROP),
    ("side", vocabulary.DATA_SIDE),
    ("length", vocabulary.SEQUENCE_LENGTH),
    ("length", vocabulary.LONGEST_SEQUENCE),
    ("width", vocabulary.DATA_WIDTH),
]
SETTING = re.compile(
    r"""^[ \t]{0,4}"?(?P<name>\w+)"?[ \t]*(?::[ \t]*int[ \t]*=|[:=])[ \t]*(?P<value>\d+)[ \t]*,?[ \t]*(?:\#.*)?$"""
    r"""|["']--(?P<option>[\w-]+)["'][^()]*?default=(?P<default>\d+)\b(?!\.)"""
    r"|\b(?P<transform>Resize|\w+Crop)\((?:size=)?[(\[]?(?P<side>\d+)(?:, *(?P=side))?[)\]]?(?=[,)](?! *\d))",
    re.MULTILINE,
)
LIST_OF_NAMES = re.compile(r"""^[ \t]{0,4}(\w+)[ \t]*[:=][ \t]*([(\[]\s*["'][^()\[\]]*[)\]])""", re.MULTILINE)


def declared_sizes(project: Project, paths: list[str]) -> list[DeclaredSize]:
    """The most telling first. Among equals the order of `paths` holds, so configuration files should lead."""
    ranked = [found for path in dict.fromkeys(paths) for found in _in_file(project.source(path), path)]
    return [size for _, size in sorted(ranked, key=lambda pair: pair[0])]


def _in_file(source: str, path: str) -> Iterator[tuple[int, DeclaredSize]]:
    for name, value, start, is_count in _settings(source):
        for rank, (kind, names) in enumerate(NAMES):
            # `channels = 64` is a layer's width; only a list of names, or a count of bands, is the data's.
            fits = is_count == (kind == "width" and name not in vocabulary.BANDS)
            if fits and name in names and 1 < value <= LARGEST[kind]:
                line = source.count("\n", 0, start) + 1
                yield rank, {"kind": kind, "name": name, "value": value, "path": path, "line": line, "axes": []}


def _settings(source: str) -> Iterator[tuple[str, int, int, bool]]:
    for match in SETTING.finditer(source):
        group = next(name for name in ("value", "default", "side") if match[name])
        name = match["name"] or match["transform"] or match["option"].replace("-", "_")
        yield name, int(match[group]), match.start(group), False
    for match in LIST_OF_NAMES.finditer(source):
        try:
            yield match[1], len(ast.literal_eval(match[2])), match.start(2), True
        except (SyntaxError, ValueError):
            continue


def bind(inputs: Choice, sizes: list[DeclaredSize]) -> list[DeclaredSize]:
    """For each kind of axis of the first input, the size that sets it, with the axes of all inputs that follow."""
    first: Value = next(iter(inputs.values()), Value())
    bound: dict[str, DeclaredSize] = {}
    for size in sizes:
        axis = _axis_for(first, size)
        if axis is not None and size["kind"] not in bound:
            old = first["shape"][axis]
            axes = [
                (name, index)
                for name, value in inputs.items()
                for index, current in enumerate(value.get("shape", []))
                if index
                and current == old
                and (value is not first or index == axis or (size["kind"] == "side" and index > 1))
            ]
            bound[size["kind"]] = {**size, "axes": axes}
    return list(bound.values())


def _axis_for(value: Value, size: DeclaredSize) -> int | None:
    shape = value.get("shape", [])
    if size["kind"] == "side":
        return 2 if len(shape) == 4 and shape[2] == shape[3] > 1 and shape[1] <= 4 else None
    if size["value"] in shape[1:] and len(shape) < 4:
        return shape.index(size["value"], 1)
    if size["kind"] == "width":
        return None
    if len(shape) == 2 and value.get("dtype") == "int64":
        return 1
    return None if len(shape) != 3 else 2 if shape[2] in SAMPLES else 1 if shape[1] in LENGTHS else None


def as_declared_now(bound: list[DeclaredSize], sizes: list[DeclaredSize]) -> list[DeclaredSize]:
    """The same axes with the sizes of this tree, which may be another than the one that they were bound in."""
    current = (
        (old, next((size for size in sizes if size["kind"] == old["kind"]), None))
        for old in bound
        if old["kind"] != "width"
    )
    widths = (
        (old, next((size for size in sizes if size["name"] == old["name"]), None))
        for old in bound
        if old["kind"] == "width"
    )
    return [{**size, "axes": old["axes"]} for old, size in (*current, *widths) if size]


def resized(inputs: Choice, bound: list[DeclaredSize]) -> Choice:
    result = dict(inputs)
    for size in bound:
        for name, axis in size["axes"]:
            if "shape" in result.get(name, {}):
                shape = list(result[name]["shape"])
                shape[axis] = size["value"]
                result[name] = {**result[name], "shape": shape}
        for name, value in result.items() if size["kind"] == "length" else ():
            if value.get("fill") == "lengths":
                result[name] = {**value, "high": size["value"]}
    return result


def source_of(bound: list[DeclaredSize]) -> str:
    return "solved, sized as in " + " and ".join(f"{size['path']}:{size['line']}" for size in bound)
