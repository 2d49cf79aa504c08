"""Reads which definitions a change gives reason to call, and what their source says about how."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from dgr_runner.loading.draws import called_name, is_draw
from dgr_runner.loading.project import Project
from dgr_runner.reading.syntax import words_in

REGISTERING = {"register_buffer", "register_parameter", "add_module", "setattr"}
GROWING = {"append", "extend", "update", "setdefault"}
# They take a count of an axis's entries.
SELECTING = {"topk", "kthvalue", "narrow", "multinomial", "unfold"}


@dataclass(frozen=True)
class Definition:
    path: str
    owner: str  # its class, if it has one
    node: ast.FunctionDef
    changed: tuple[ast.stmt, ...]

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.node.name}".lstrip(".")

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.node.body for node in ast.walk(statement)]

    @cached_property
    def reads(self) -> set[str]:
        """The attributes and functions that it uses. To call `self` or a parameter is to use a `forward`."""
        callers = {argument.arg for argument in self.node.args.args}
        callees = {n.func.id for n in self.nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)}
        attributes = {n.attr for n in self.nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Load)}
        return attributes | callees | ({"forward"} if callees & callers else set())

    @cached_property
    def stores(self) -> set[str]:
        return stored_by(self.nodes)

    @cached_property
    def fills(self) -> set[str]:
        """The attributes that it adds to, or sets to more than `None`."""
        resets = [n for n in self.nodes if isinstance(n, ast.Assign) and _is_nothing(n.value)]
        emptied = {id(node) for reset in resets for node in ast.walk(reset)}
        grown = [
            n.func.value
            for n in self.nodes
            if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute) and n.func.attr in GROWING
        ]
        grown += [n.value for n in self.nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)]
        return stored_by(n for n in self.nodes if id(n) not in emptied) | {getattr(n, "attr", "") for n in grown}

    @cached_property
    def changed_nodes(self) -> list[ast.AST]:
        return [node for statement in self.changed for node in header_nodes(statement)]

    @cached_property
    def tests(self) -> list[ast.expr]:
        return [node.test for node in self.nodes if isinstance(node, (ast.If, ast.IfExp, ast.While))]

    def draws_a_branch(self) -> bool:
        drawn = {
            word
            for node in self.nodes
            if isinstance(node, ast.Assign) and _draws(node.value)
            for word in words_in(node.targets[0])
        }
        return any(_draws(test) or words_in(test) & (drawn - {"self"}) for test in self.tests)

    def counts(self) -> set[str]:
        """The names that say how often a loop turns."""
        ranges = [node for node in self.nodes if isinstance(node, ast.Call) and called_name(node) == "range"]
        return {word for call in ranges for word in words_in(call)}

    def upper_bounds(self) -> set[str]:
        """The attributes that its assertions let a size be at most."""
        tests = [node.test for node in self.nodes if isinstance(node, ast.Assert)]
        compared = [test for test in tests if isinstance(test, ast.Compare) and isinstance(test.ops[-1], ast.LtE)]
        return {getattr(test.comparators[-1], "attr", "") for test in compared} - {""}

    def fits_sizes(self) -> bool:
        """Whether changed lines pad or resize, in a function that measures its tensors."""
        calls = {called_name(node) for node in self.changed_nodes if isinstance(node, ast.Call)}
        return bool(calls & {"pad", "interpolate"}) and bool(self.reads & {"size", "shape"})

    def selects_with(self) -> set[str]:
        """The names with which changed lines take so many entries of an axis."""
        calls = [node for node in self.changed_nodes if isinstance(node, ast.Call) and called_name(node) in SELECTING]
        return {word for call in calls for word in words_in(call)}

    def returned_names(self) -> dict[str, int]:
        """The place of each named value in the tuple that it returns."""
        tuples = [n.value for n in self.nodes if isinstance(n, ast.Return) and isinstance(n.value, ast.Tuple)]
        return {item.id: at for each in tuples for at, item in enumerate(each.elts) if isinstance(item, ast.Name)}


def _is_nothing(node: ast.expr) -> bool:
    items = node.elts if isinstance(node, ast.Tuple) else [node]
    return all(isinstance(item, ast.Constant) and item.value is None for item in items)


def _draws(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Call) and is_draw(inner) for inner in ast.walk(node))


def header_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """Without the statements that a compound one holds."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, (ast.expr, ast.withitem)):
            yield from ast.walk(child)


def stored_by(nodes: Iterable[ast.AST]) -> set[str]:
    found: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            found.add(node.attr)
        elif isinstance(node, ast.Call) and called_name(node) in REGISTERING:
            found.update(a.value for a in node.args[:2] if isinstance(a, ast.Constant) and isinstance(a.value, str))
    return found


class Interests:
    def __init__(self, project: Project, watched: dict[str, list[ast.stmt]]) -> None:
        self._project = project
        self._watched = watched
        self._files: dict[str, list[Definition]] = {}

    def in_file(self, path: str) -> list[Definition]:
        if path not in self._files:
            body = self._project.syntax(path).body
            scopes = [("", body), *((node.name, node.body) for node in body if isinstance(node, ast.ClassDef))]
            watched = self._watched.get(path, [])
            places = sorted((statement.lineno, index) for index, statement in enumerate(watched))

            def within(first: int, last: int) -> tuple[ast.stmt, ...]:
                found = places[bisect_left(places, (first,)) : bisect_left(places, (last + 1,))]
                return tuple(watched[index] for index in sorted(index for _, index in found))

            self._files[path] = [
                Definition(path, owner, node, within(node.lineno, end))
                for owner, statements in scopes
                for node in statements
                if isinstance(node, ast.FunctionDef) and (end := node.end_lineno or 0)
            ]
        return self._files[path]

    def of_class(self, cls: type) -> list[Definition]:
        """Its methods that the project wrote, its own first."""
        symbols = filter(None, map(self._project.symbol, cls.__mro__))
        return [each for symbol in symbols for each in self.in_file(symbol["path"]) if each.owner == symbol["name"]]

    def changed(self) -> list[Definition]:
        return [each for path in self._watched for each in self.in_file(path) if each.changed]

    def changed_counts(self) -> list[str]:
        """The names that changed lines compute the length of a loop from, by more than taking them as they are."""
        nodes = [node for each in self.changed() for node in each.changed_nodes]
        ranges = [node for node in nodes if isinstance(node, ast.Call) and called_name(node) == "range"]
        sums = [argument for call in ranges for argument in call.args if isinstance(argument, ast.BinOp)]
        return sorted({word for argument in sums for word in words_in(argument)})

    def changed_numbers(self) -> set[int]:
        """The integers in changed lines of methods other than `forward` and the constructor."""
        methods = [each for each in self.changed() if each.owner and each.node.name not in ("__init__", "forward")]
        constants = (node.value for each in methods for node in each.changed_nodes if isinstance(node, ast.Constant))
        return {value for value in constants if type(value) is int}

    def touched(self) -> set[str]:
        """The attributes that changed lines set, and the functions that hold such lines."""
        changed = self.changed()
        names = {each.node.name for each in changed} - {"__init__"}
        return names.union(*(stored_by(each.changed_nodes) for each in changed))


def with_users(touched: set[str], definitions: list[Definition]) -> set[str]:
    """And the names of the definitions that use one of those, however indirectly."""
    found = set(touched)
    while more := {each.node.name for each in definitions if each.reads & found} - found - {"__init__"}:
        found |= more
    return found
