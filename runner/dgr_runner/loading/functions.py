"""Lets an adapter wrap the project's top-level functions, in frameworks where a function can be a model."""

from __future__ import annotations

import ast

HOOK = "__dgr_function__"


def decorate_functions(tree: ast.Module) -> None:
    for function in tree.body:
        if isinstance(function, ast.FunctionDef):
            function.decorator_list.append(ast.copy_location(ast.Name(HOOK, ast.Load()), function))
