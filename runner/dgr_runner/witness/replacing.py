"""Sees a witness put something in the place of a function or a class, and can keep it from doing so."""

from __future__ import annotations

import ast
import inspect
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# They replace attributes on a test's behalf.
GO_BETWEENS = {"mock": "unittest.mock", "monkeypatch": "_pytest.monkeypatch", "MonkeyPatch": "_pytest.monkeypatch"}


class Replacements:
    def __init__(self, keeps_originals: bool = False) -> None:
        self.names: set[str] = set()
        self._keeps_originals = keeps_originals

    def watch(self, tree: ast.Module, module: ModuleType) -> ast.Module:
        """Has the module's assignments to attributes, and those of its go-betweens, come through here."""
        text = ast.unparse(tree)
        helpers = {name for word, name in GO_BETWEENS.items() if word in text and find_spec(name.partition(".")[0])}
        for each in (module, *map(import_module, helpers)):
            vars(each)["setattr"] = self._set
        _AsCalls().visit(tree)
        return ast.fix_missing_locations(tree)

    def _set(self, owner: object, name: str, value: object) -> None:
        old = inspect.getattr_static(owner, name, None)
        is_definition = inspect.isroutine(old) or inspect.isclass(old) or isinstance(old, (staticmethod, classmethod))
        # A mock sets itself up in the same way, and a class of the witness's own is its own affair.
        homes = {getattr(each, "__module__", None) for each in (owner, type(owner))}
        if is_definition and callable(value) and not homes & {"unittest.mock", "__main__", "dgr_witness"}:
            self.names.add(name)
            if self._keeps_originals:
                value = old if inspect.isclass(owner) else getattr(owner, name)
        setattr(owner, name, value)


class _AsCalls(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        target = node.targets[0]
        if len(node.targets) > 1 or not isinstance(target, ast.Attribute):
            return node
        if target.attr.startswith("__") and not target.attr.endswith("__"):  # Python gives it another name
            return node
        call = ast.Call(ast.Name("setattr", ast.Load()), [target.value, ast.Constant(target.attr), node.value], [])
        return ast.copy_location(ast.Expr(ast.copy_location(call, node)), node)
