"""Renames a file's imports. Every line keeps its number."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random

import libcst as cst
from bench.gate.disguise.bindings import Bindings, bound_by
from bench.gate.disguise.needs import words
from bench.gate.disguise.spellings import MEMBERS, MODULES


@dataclass
class Spelling:
    alias: str
    with_from: bool  # `from torch import nn as x`, or else `import torch.nn as x`
    members: dict[str, str] = field(default_factory=dict)  # imported by themselves: Linear as Affine


def _choose(versions: list[Bindings], keep: set[str], random: Random) -> dict[str, Spelling]:
    """One spelling for each local name, in all the versions of a file."""
    text = "\n".join(version.module.code for version in versions)
    taken = words(text) | keep

    def fresh(options: tuple[str, ...]) -> str | None:
        free = [option for option in options if option not in taken]
        choice = random.choice(free) if free else None
        taken.add(choice or "")
        return choice

    spellings = {}
    keep = keep.union(*(version.unclear for version in versions))
    for local in sorted({local for version in versions for local in version.imports} - keep):
        qualified, *others = sorted({name for version in versions for name in version.imports.get(local, ())})
        if not (alias := fresh((MODULES | MEMBERS).get(qualified, ()))):
            continue
        spellings[local] = Spelling(alias, with_from=random.random() < 0.5)
        for name, options in MEMBERS.items():
            module, _, member = name.rpartition(".")
            is_used = module == qualified and not others and f"{local}.{member}" in text and member not in keep
            if is_used and random.random() < 0.5 and (alias := fresh(options)):
                spellings[local].members[member] = alias
    return spellings


def _import(qualified: str, alias: str, with_from: bool) -> cst.BaseSmallStatement:
    module, _, last = qualified.rpartition(".")
    text = f"from {module} import {last} as {alias}" if module and with_from else f"import {qualified} as {alias}"
    return cst.ensure_type(cst.parse_statement(text), cst.SimpleStatementLine).body[0]


class _Renamer(cst.CSTTransformer):
    def __init__(self, bindings: Bindings, spellings: dict[str, Spelling]) -> None:
        self._bindings, self._spellings = bindings, spellings

    def _spelling(self, node: cst.CSTNode) -> Spelling | None:
        return self._spellings.get(node.value) if isinstance(node, cst.Name) and node in self._bindings.uses else None

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        spelling = self._spelling(original_node)
        return updated_node.with_changes(value=spelling.alias) if spelling else updated_node

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        spelling = self._spelling(original_node.value)
        alias = spelling.members.get(original_node.attr.value) if spelling else None
        return cst.Name(alias, lpar=updated_node.lpar, rpar=updated_node.rpar) if alias else updated_node

    def leave_Import(
        self, original_node: cst.Import, updated_node: cst.Import
    ) -> cst.FlattenSentinel[cst.BaseSmallStatement]:
        return self._respell(original_node)

    def leave_ImportFrom(
        self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom
    ) -> cst.FlattenSentinel[cst.BaseSmallStatement]:
        return self._respell(original_node)

    def _respell(self, statement: cst.Import | cst.ImportFrom) -> cst.FlattenSentinel[cst.BaseSmallStatement]:
        """Further imports join the statement's line, after semicolons."""
        bound = bound_by(statement)
        result: cst.BaseSmallStatement = statement
        names, members = [], []
        for local, qualified, node in bound:
            spelling = self._spellings.get(local)
            names.append(node.with_changes(asname=cst.AsName(cst.Name(spelling.alias))) if spelling else node)
            if spelling:
                members += [_import(f"{qualified}.{name}", alias, True) for name, alias in spelling.members.items()]
                is_alone = len(bound) == 1 and "\n" not in self._bindings.module.code_for_node(statement)
                if is_alone and qualified in MODULES:
                    return cst.FlattenSentinel([_import(qualified, spelling.alias, spelling.with_from), *members])
        if names:
            result = statement.with_changes(names=names)
        return cst.FlattenSentinel([result, *members])


def renamed(versions: list[str], keep: set[str], random: Random) -> list[str]:
    """The versions of one file, all with the same new names. Those in `keep` stay."""
    parsed = [Bindings(text) for text in versions]
    spellings = _choose(parsed, keep, random)
    return [bindings.module.visit(_Renamer(bindings, spellings)).code for bindings in parsed]
