"""The values that the project's own code gives to an argument, wherever it writes them out."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from typing import Any, Callable

from dgr_runner.loading.project import Project
from dgr_runner.protocol import Value
from dgr_runner.reading.signatures import parameters_of
from dgr_runner.recipes.values import recipe_for

MOST_VALUES = 4
Scope = dict[str, Any]


class Sites:
    def __init__(self, project: Project, related: list[str], complete: Callable[[Any], dict[str, Value]]) -> None:
        """`complete` makes up the arguments of an object that a site constructs from values we cannot read."""
        self._project = project
        self._related = [path for path in related if path.endswith(".py")][:8]
        self._complete = complete
        self._indices: dict[str, tuple[dict[str, list[ast.Call]], dict[str, list[ast.expr]]]] = {}

    def values(self, target: Any, name: str) -> list[Value]:
        """What calls of `target` pass as `name`, then what else goes by that name in its file."""
        module = sys.modules.get(target.__module__)
        home = self._project.relative(getattr(module, "__file__", None))
        if not home:
            return []
        names = list(parameters_of(target))
        position = names.index(name) if name in names else len(names) + 99
        expressions: list[tuple[ast.expr, str]] = []
        for path in dict.fromkeys([home, *self._related]):
            if target.__name__ in self._project.source(path):
                for call in self._index(path)[0].get(target.__name__, []):
                    passed = [*call.args[position : position + 1], *(k.value for k in call.keywords if k.arg == name)]
                    expressions += [(expression, path) for expression in passed]
        expressions += [(expression, home) for expression in self._index(home)[1].get(name, [])]
        found: list[Value] = []
        for expression, path in expressions[:40]:
            for recipe in self._recipes(expression, path, vars(module), 2):
                if recipe not in found and len(found) < MOST_VALUES:
                    found.append(recipe)
        return [{**recipe, "guessed": True} for recipe in found]  # the project may never combine them as we do

    def option_defaults(self) -> dict[str, Value]:
        """The defaults of the command-line options that related files declare."""
        found: dict[str, Value] = {}
        for path in self._related:
            calls = self._index(path)[0].get("add_argument", []) if "add_argument" in self._project.source(path) else []
            for call in calls:
                flags = [str(flag.value) for flag in call.args if isinstance(flag, ast.Constant)]
                settings = {k.arg: self._recipe(k.value, {}) or {} for k in call.keywords}
                name = settings.get("dest", {}).get("value") or max(flags, key=len, default="").lstrip("-")
                switch = {"store_true": False, "store_false": True}.get(str(settings.get("action", {}).get("value")))
                if default := settings.get("default") or (switch is not None and recipe_for(switch)):
                    found.setdefault(name.replace("-", "_"), default)
        return found

    def _index(self, path: str) -> tuple[dict[str, list[ast.Call]], dict[str, list[ast.expr]]]:
        """A file's calls by what they call, and its values by the name that they are given."""
        if path not in self._indices:
            calls, named = self._indices[path] = {}, {}
            for node in self._project.nodes(path):
                pairs: list[tuple[Any, ast.expr]] = []
                if isinstance(node, ast.Call):
                    calls.setdefault(_last_name(node.func), []).append(node)
                    pairs = [(keyword.arg, keyword.value) for keyword in node.keywords]
                elif isinstance(node, ast.Assign):
                    pairs = [(_last_name(node.targets[0]), node.value)]
                elif isinstance(node, ast.arguments):
                    pairs = [(a.arg, default) for a, default in zip(node.args[::-1], node.defaults[::-1])]
                for name, value in pairs:
                    named.setdefault(name, []).append(value)
            # What is passed by position goes by the name of the parameter that receives it.
            for node in self._project.syntax(path).body:
                if isinstance(node, ast.FunctionDef):
                    for call in calls.get(node.name, []):
                        for argument, value in zip(node.args.args, call.args):
                            named.setdefault(argument.arg, []).append(value)
        return self._indices[path]

    def _recipes(self, node: ast.expr, path: str, scope: Scope, hops: int) -> list[Value]:
        if recipe := self._recipe(node, scope):
            return [] if recipe == {"value": None} else [recipe]
        if isinstance(node, (ast.BoolOp, ast.IfExp)):
            options = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        elif isinstance(node, (ast.Name, ast.Attribute)) and hops:
            options, hops = self._index(path)[1].get(_last_name(node), [])[:6], hops - 1
        elif isinstance(node, ast.Subscript):  # an entry of a table of configurations
            table = _look_up(node.value, scope)
            entries = list(table.values())[:2] if isinstance(table, dict) else []
            return list(filter(None, map(recipe_for, entries)))
        else:
            return []
        return [recipe for option in options for recipe in self._recipes(option, path, scope, hops)]

    def _recipe(self, node: ast.expr, scope: Scope) -> Value | None:
        if isinstance(node, (ast.Name, ast.Attribute)):
            found = _look_up(node, scope)
            return None if found is None else recipe_for(found)
        try:
            return recipe_for(ast.literal_eval(node))
        except (ValueError, TypeError):
            pass
        if isinstance(node, (ast.List, ast.Tuple)):
            items = list(filter(None, (self._recipe(item, scope) for item in node.elts)))
            return {"items": items} if len(items) == len(node.elts) else None
        callee = _look_up(node.func, scope) if isinstance(node, ast.Call) else None
        if callee is functools.partial and isinstance(node, ast.Call) and node.args:
            return self._recipe(node.args[0], scope)
        symbol = recipe_for(callee) if inspect.isclass(callee) or inspect.isfunction(callee) else None
        if not symbol or not isinstance(node, ast.Call):
            return None
        passed = {**dict(zip(parameters_of(callee), node.args)), **{k.arg: k.value for k in node.keywords if k.arg}}
        known = {name: recipe for name, value in passed.items() if (recipe := self._recipe(value, scope))}
        if not inspect.isclass(callee) and len(known) < len(passed):
            return None
        return {**symbol, "args": {**self._complete(callee), **known}}


def _last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", None) or ""


def _look_up(node: ast.expr, scope: Scope) -> Any:
    if isinstance(node, ast.Attribute):
        holder = _look_up(node.value, scope)
        return None if holder is None else getattr(holder, node.attr, None)
    return scope.get(node.id) if isinstance(node, ast.Name) else None
