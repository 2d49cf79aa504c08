"""Chooses among the cases of a test that has parameters."""

from __future__ import annotations

from typing import Any

MOST_CONSIDERED = 500


def parameters_in(item: Any) -> dict[str, object]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def varied(items: list[Any], most: int) -> list[Any]:
    """A few cases, each with the most values that those before it lack: the first of a product differ in one only."""
    left = {item: {(name, id(v)) for name, v in parameters_in(item).items()} for item in items[:MOST_CONSIDERED]}
    chosen: list[Any] = []
    while left and len(chosen) < most:
        chosen.append(max(left, key=lambda item: len(left[item])))
        seen = left.pop(chosen[-1])
        left = {item: values - seen for item, values in left.items()}
    return [item for item in items if item in chosen]
