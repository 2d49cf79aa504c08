"""Shapes that the author wrote down: jaxtyping annotations, docstrings and comments."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.reading.usage import definition_of

ANNOTATED = re.compile(r"(Float|BFloat|Int|UInt|Bool|Shaped|Num|Real)\w*\[[\w.]+, *['\"]([^'\"]*)['\"]")
WRITTEN = r"[(\[] *((?:[\w*]+ *(?:,| x ) *){1,5}[\w*]+) *[)\]]"
DTYPES = {"Int": "int64", "UInt": "int64", "Bool": "bool"}
ROLES = {
    "batch": vocabulary.BATCH_AXIS,
    "side": vocabulary.SIDE_AXIS,
    "length": vocabulary.LENGTH_AXIS,
    "width": vocabulary.WIDTH_AXIS,
}


@dataclass
class ShapeNote:
    axes: list[str]
    dtype: str | None = None  # only an annotation says


def axis_role(name: str, index: int, rank: int) -> str:
    if index == 0 and name.lower() in ("n", "_"):
        return "batch"
    by_place = "batch" if index == 0 else "side" if rank > 3 and index > 1 else "length"
    by_place = "width" if index == (1 if rank > 3 else rank - 1) else by_place
    return next((role for role, names in ROLES.items() if name in names), by_place)


def shape_notes(function: object, project: Project) -> dict[str, list[ShapeNote]]:
    found = definition_of(function, project)
    if not found:
        return {}
    node, _, path = found
    lines = project.source(path).split("\n")[node.lineno - 1 : node.end_lineno]
    first_statement = node.body[ast.get_docstring(node) is not None :][:1]
    opening = lines[: first_statement[0].lineno - node.lineno] if first_statement else lines
    prose = "\n".join([ast.get_docstring(node) or "", *(line for line in opening if "#" in line)])
    notes: dict[str, list[ShapeNote]] = {}
    for argument in [*node.args.args, *node.args.kwonlyargs]:
        if argument.annotation and (match := ANNOTATED.search(ast.unparse(argument.annotation))):
            axes = [re.sub(r"^[*#]|^\w+=", "", axis.replace("...", "batch")) for axis in match[2].split()]
            notes[argument.arg] = [ShapeNote(axes, DTYPES.get(match[1], "float32"))]
        elif match := re.search(rf"\b{argument.arg}\b[^\n]{{0,60}}?{WRITTEN}", prose):
            axes = re.findall(r"[\w*]+", match[1].replace(" x ", ","))
            if not {"Tensor", "int", "optional"}.intersection(axes):
                notes[argument.arg] = [ShapeNote(axes)]
    return notes
