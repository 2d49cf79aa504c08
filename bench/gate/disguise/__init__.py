"""The same case in another hand: its imports renamed and its code reformatted, as a seed decides."""

from __future__ import annotations

import ast
from dataclasses import replace
from random import Random
from typing import Any

from bench.gate.case import Case
from bench.gate.disguise.imports import renamed
from bench.gate.disguise.layout import lines_from, reformatted
from bench.gate.disguise.needs import needed_names


def _parses(content: bytes) -> bool:
    try:
        ast.parse(content.decode())
    except (SyntaxError, ValueError):
        return False
    return True


def _moved(cause: dict[str, Any], before: str, after: str) -> list[dict[str, Any]]:
    lines = after.splitlines()
    return [
        {**cause, "line": line, "text": lines[line - 1].strip()} for line in lines_from(cause["line"], before, after)
    ]


def disguised(case: Case, seed: int) -> Case:
    """Base, head and fixed get one disguise, so that they differ only where they did."""
    layers = (case.base, case.head, case.fixed)
    keep = needed_names(case)
    texts: dict[tuple[int, str], str] = {}
    for path in sorted({path for layer in layers for path in layer if path.endswith(".py")}):
        versions = {number: layer[path] for number, layer in enumerate(layers) if path in layer}
        if all(map(_parses, versions.values())):
            random = Random(f"{seed} {case.name} {path}")
            fresh = renamed([content.decode() for content in versions.values()], keep, random)
            texts.update({(number, path): text for number, text in zip(versions, fresh)})
    formatted = dict(zip(texts, reformatted(list(texts.values()), Random(f"{seed} {case.name}"))))

    causes: list[dict[str, Any]] = []
    for cause in case.spec.get("cause", []):
        key = (int(cause["path"] in case.head), cause["path"])
        causes += _moved(cause, texts[key], formatted[key]) if key in texts else [cause]
    base, head, fixed = (
        layer | {path: text.encode() for (owner, path), text in formatted.items() if owner == number}
        for number, layer in enumerate(layers)
    )
    return replace(case, spec=case.spec | ({"cause": causes} if causes else {}), base=base, head=head, fixed=fixed)
