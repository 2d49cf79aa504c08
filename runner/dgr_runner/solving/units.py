"""The definitions that hold the lines to get to."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from dgr_runner.loading.project import Project
from dgr_runner.reading.syntax import words_in

MOST_DEPENDENTS = 3


@dataclass(frozen=True)
class Unit:
    """A function or a method. `lines` is empty for one that only depends on the change."""

    path: str
    owner: ast.ClassDef | None
    node: ast.FunctionDef
    lines: frozenset[int] = frozenset()

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.node.name}" if self.owner else self.node.name

    def holds(self, line: int) -> bool:
        return self.node.lineno <= line <= (self.node.end_lineno or 0)


def attributes_set_in(node: ast.AST) -> set[str]:
    """Those that it assigns, or whose items it assigns or adds to."""
    found: set[str] = set()
    for each in ast.walk(node):
        if isinstance(each, (ast.Attribute, ast.Subscript)) and isinstance(each.ctx, ast.Store):
            found.add(getattr(each, "attr", "") or getattr(each.value, "attr", ""))
        elif isinstance(each, ast.Attribute) and each.attr in ("append", "extend", "add", "update"):
            found.add(getattr(each.value, "attr", ""))
    return found - {""}


def _definitions(
    body: list[ast.stmt], owner: ast.ClassDef | None = None
) -> Iterator[tuple[ast.ClassDef | None, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield owner, node
        elif isinstance(node, ast.ClassDef) and not owner:
            yield from _definitions(node.body, node)


def units_in(project: Project, path: str, lines: list[int]) -> list[Unit]:
    """Callers go before what they call, since they give it its real arguments. Those that only depend come last."""
    everything = [Unit(path, owner, node) for owner, node in _definitions(project.syntax(path).body)]
    words = {unit: words_in(unit.node) for unit in everything}
    changed = {unit: held for unit in everything if (held := frozenset(filter(unit.holds, lines)))}
    statements = (
        node for unit, held in changed.items() for node in ast.walk(unit.node) if getattr(node, "lineno", 0) in held
    )
    touched = {word for node in statements if isinstance(node, ast.Assign) for word in attributes_set_in(node)}
    touched |= {unit.node.name for unit in changed} - {"__init__"}
    dependents = [unit for unit in everything if unit not in changed and words[unit] & touched]
    dependents.sort(key=lambda unit: not any(unit.owner is each.owner for each in changed))

    def is_called(unit: Unit) -> bool:
        return unit.node.name == "__init__" or any(
            unit.node.name in words[each] for each in changed if each is not unit
        )

    own = [Unit(path, unit.owner, unit.node, changed[unit]) for unit in sorted(changed, key=is_called)]
    return own + dependents[:MOST_DEPENDENTS]
