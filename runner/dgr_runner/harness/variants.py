"""Other ways to build a model that may run the changed lines which this one did not."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from dgr_runner.harness.scripts.command_line import CommandLine
from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import Build, Site
from dgr_runner.reading.syntax import words_in

MOST_VARIANTS = 8
MOST_FLAGS_READ = 2
SETS_NO_SIZE = ("bias", "pretrained", "inplace")


def conditions_around(project: Project, sites: list[Site]) -> list[ast.expr]:
    """The tests that decide whether those lines run, or whether the class or function that holds them is used."""
    tests: list[ast.expr] = []
    for path, lines in _lines_by_file(sites).items():
        branches = [node for node in project.nodes(path) if isinstance(node, (ast.If, ast.IfExp))]
        near = [node for node in project.nodes(path) if isinstance(node, ast.FunctionDef) and _holds(node, lines)]
        tests += [branch.test for branch in branches if _holds(branch, lines)]
        # An early return guards what follows it.
        tests += [
            branch.test
            for function in near
            for branch in function.body
            if isinstance(branch, ast.If) and isinstance(branch.body[-1], ast.Return) and branch.lineno < lines[-1]
        ]
        # `if self.gate is not None` is decided where `self.gate` is set.
        read = {node.attr for test in tests for node in ast.walk(test) if isinstance(node, ast.Attribute)}
        for node in project.nodes(path):
            if isinstance(node, ast.Assign) and read & _stored(node):
                tests.append(node.value.test if isinstance(node.value, ast.IfExp) else node.value)
            elif isinstance(node, ast.If) and read & _stored(node):
                tests.append(node.test)
    return tests


def conditions_on_use(project: Project, sites: list[Site], paths: list[str]) -> list[ast.expr]:
    """The tests of the branches, anywhere, that name a definition holding one of those lines."""
    owners = {
        node.name
        for path, lines in _lines_by_file(sites).items()
        for node in project.syntax(path).body
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)) and _holds(node, lines)
    }
    return [
        node.test
        for path in paths
        if not owners.isdisjoint(re.findall(r"\w+", project.source(path)))
        for node in project.nodes(path)
        if isinstance(node, (ast.If, ast.IfExp)) and owners & words_in(node)
    ]


def values_written(project: Project, paths: list[str], tests: list[ast.expr]) -> list[tuple[str, Any]]:
    """The constants that the project passes anywhere, by keyword, for the names in those tests."""
    words = {word for test in tests for word in words_in(test) if word.isidentifier()}
    return [
        (node.arg, node.value.value)
        for path in paths
        if any(f"{word}=" in project.source(path) for word in words)
        for node in project.nodes(path)
        if isinstance(node, ast.keyword) and node.arg in words and isinstance(node.value, ast.Constant)
        if node.arg and isinstance(node.value.value, (int, float, str))
    ]


def variants_of(
    build: Build,
    tests: list[ast.expr],
    settings: dict[str, Any],
    written: list[tuple[str, Any]],
    command_line: CommandLine,
) -> list[Build]:
    found: list[Build] = []
    words = {word for test in tests for word in words_in(test)}
    others = [(name, value) for name, value in written if name in settings and value != settings[name]]
    for name, value in [*others, *_other_settings(tests, settings)]:
        if name not in build.get("overrides", {}) and value not in command_line.flags.get(name, ()):
            found.append({**build, "overrides": {**build.get("overrides", {}), name: value}})
    options = [
        (name, value)
        for name, values in command_line.flags.items()
        for value in values
        if name in words or value in words or (isinstance(value, str) and name in settings)
    ]
    if not build.get("options"):
        options.sort(key=lambda option: option[1] not in words)
        found[:0] = [{**build, "options": {name: value}} for name, value in options]
    return [variant for index, variant in enumerate(found) if variant not in found[:index]][:MOST_VARIANTS]


def with_flags_read(
    project: Project, build: Build, watch: dict[str, list[int]], settings: dict[str, Any]
) -> list[Build]:
    """A changed line that runs either way may still be wrong for one value of a switch that it reads."""
    flags: list[str] = []
    for path, watched in watch.items() if not build.get("overrides") and not build.get("options") else ():
        nodes, lines, edited = project.nodes(path), sorted(watched), set(watched)
        simple = (ast.Assign, ast.Expr, ast.Return)
        read = {word for node in nodes if isinstance(node, simple) and _holds(node, lines) for word in words_in(node)}
        # In a call that passes many settings on, the others have nothing to do with the changed one.
        read -= {
            node.arg or "" for node in nodes if isinstance(node, ast.keyword) and node.arg in words_in(node.value)
        } - {
            word
            for node in nodes
            if isinstance(node, (ast.Name, ast.Attribute)) and node.lineno in edited
            for word in words_in(node)
        }
        for node in nodes:
            # As in `factor = 2 if bilinear else 1`.
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.IfExp) and read & words_in(node.targets[0]):
                read |= words_in(node.value.test)
        switches = {word for node in nodes if isinstance(node, (ast.If, ast.IfExp)) for word in words_in(node.test)}
        flags += sorted(
            name for name in read & switches if isinstance(settings.get(name), bool) and name not in SETS_NO_SIZE
        )
    return [{**build, "overrides": {name: not settings[name]}, "decisive": True} for name in flags[:MOST_FLAGS_READ]]


def with_every_layer(build: Build, tests: list[ast.expr], shrunk: dict[str, list[int]]) -> list[Build]:
    """A condition may wait for a size, or a layer's number, that only the whole model has."""
    numbers = [
        n.value for test in tests for n in ast.walk(test) if isinstance(n, ast.Constant) and type(n.value) is int
    ]
    is_awaited = any(
        any(name in words_in(test) for test in tests) or any(after <= number <= before for number in numbers)
        for name, (before, after) in shrunk.items()
    )
    return [{**build, "shrink": False}] if is_awaited else []


def with_other_configs(build: Build, command_line: CommandLine) -> list[Build]:
    """Each configuration file, and each choice of architecture, is a model that the project states."""
    if build.get("options") or build.get("overrides"):
        return []
    files = [(name, path) for name, paths in command_line.config_files.items() for path in paths]
    files += [
        (name, value)
        for name, values in command_line.flags.items()
        if name in vocabulary.ARCHITECTURE
        for value in values
        if isinstance(value, str)
    ]
    return command_line.other_builds() + [{**build, "options": {name: path}} for name, path in files[:MOST_VARIANTS]]


def _other_settings(tests: list[ast.expr], settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for test in tests:
        strings = [n.value for n in ast.walk(test) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
        for name in sorted(words_in(test) & set(settings)):
            value = settings[name]
            if isinstance(value, bool):
                yield name, not value
            elif isinstance(value, str) or (value is None and strings):
                yield from ((name, string) for string in strings if string not in (value, name))
            elif (
                isinstance(value, (int, float))
                and value == 0
                and (isinstance(value, float) or name in vocabulary.SHARE)
            ):
                yield name, 0.1
            elif isinstance(value, int) and value in (0, 1):
                yield name, int(value) + 1
            elif isinstance(value, int) and isinstance(test, ast.Compare) and name in words_in(test.left):
                yield from ((name, other) for other in _across(int(value), test))


def _across(value: int, test: ast.Compare) -> list[int]:
    """A value on the other side of a comparison: a bound that it names, or else half, which keeps sizes divisible."""
    bound = test.comparators[0]
    if isinstance(bound, ast.Constant) and type(bound.value) is int:
        return [bound.value + 1 if isinstance(test.ops[0], ast.Gt) and value <= bound.value else bound.value]
    return [] if value % 2 else [value // 2]


def _lines_by_file(sites: list[Site]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for site in sites:
        found.setdefault(site["path"], []).append(site["line"])
    return {path: sorted(lines) for path, lines in found.items()}


def _holds(node: ast.stmt | ast.expr, lines: list[int]) -> bool:
    """The lines are in order."""
    return bisect_left(lines, node.lineno) < bisect_right(lines, node.end_lineno or 0)


def _stored(node: ast.AST) -> set[str]:
    return {n.attr for n in ast.walk(node) if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}
