"""What a function's source says about one of its parameters."""

from __future__ import annotations

import ast
import inspect
from dataclasses import dataclass, field
from typing import Any

from dgr_runner.loading.project import Project

OVER_POSITIONS = {"scaled_dot_product_attention", "bmm", "baddbmm", "tril", "triu"}


@dataclass
class Usage:
    called: bool = False  # by the function itself
    called_later: bool = False  # by another method, through `self`
    sequence: bool = False  # looped over, measured with `len` or unpacked
    counts: bool = False  # how often something is built or done
    length: int = 0  # the fewest items that its unpacking and constant indices need
    keys: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)  # that it is compared with or looks up
    axes: list[str] = field(default_factory=list)  # the names that its shape is unpacked into
    attends: bool = False  # the function relates the positions of a sequence to each other


def definition_of(function: Any, project: Project) -> tuple[ast.FunctionDef, ast.AST, str] | None:
    """A project function's syntax, with the class (or else the function) that holds it, and its file."""
    function = getattr(function, "__init__", None) if isinstance(function, type) else function
    code = getattr(inspect.unwrap(function), "__code__", None) if function else None
    path = project.relative(code.co_filename) if code else None
    if not code or not path:
        return None
    for holder in project.syntax(path).body:
        if code.co_firstlineno <= (holder.end_lineno or 0):
            for node in ast.walk(holder):
                if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                    return node, holder, path
            break
    return None


def usages_in(function: object, project: Project) -> dict[str, Usage]:
    found = definition_of(function, project)
    if not found:
        return {}
    node, holder, _ = found
    own = set(ast.walk(node))
    attends = any(isinstance(inner, ast.Attribute) and inner.attr in OVER_POSITIONS for inner in own)
    usages = {argument.arg: Usage(attends=attends) for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
    stored = {
        target.attr: usages[inner.value.id]
        for inner in ast.walk(node)
        if isinstance(inner, ast.Assign) and isinstance(inner.value, ast.Name) and inner.value.id in usages
        for target in inner.targets
        if isinstance(target, ast.Attribute)
    }
    for parent in ast.walk(holder):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.Name) and child in own and child.id in usages:
                _note(usages[child.id], child, parent, False)
            elif isinstance(child, ast.Attribute) and child.attr in stored and _is_self(child.value):
                _note(stored[child.attr], child, parent, child not in own)
        if parent in own and isinstance(parent, ast.Assign):
            _note_shape(parent, usages)
    return usages


def usage_of_field(name: str, nodes: list[ast.AST]) -> Usage:
    """Of `config.name` or `batch["name"]`, whatever holds it."""
    usage = Usage()
    for parent in nodes:
        for child in ast.iter_child_nodes(parent):
            key = getattr(child.slice, "value", None) if isinstance(child, ast.Subscript) else None
            if isinstance(child, (ast.Attribute, ast.Subscript)) and name in (key, getattr(child, "attr", None)):
                _note(usage, child, parent, False)
    return usage


def _is_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def _note(usage: Usage, node: ast.expr, parent: ast.AST, later: bool) -> None:
    if isinstance(parent, ast.Call) and parent.func is node:
        usage.called_later |= later
        usage.called |= not later
    elif isinstance(parent, ast.Call):
        callee = getattr(parent.func, "id", None) or getattr(parent.func, "attr", "")
        usage.counts |= callee == "range" and len(parent.args) == 1
        usage.sequence |= callee in ("len", "zip", "enumerate", "reversed", "sum", "cat", "stack", "ModuleList")
    elif (isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node) or isinstance(parent, ast.Starred):
        usage.sequence = True
    elif isinstance(parent, ast.Assign) and parent.value is node and isinstance(parent.targets[0], ast.Tuple):
        usage.sequence, usage.length = True, max(usage.length, len(parent.targets[0].elts))
    elif isinstance(parent, ast.Attribute):
        usage.attributes.append(parent.attr)
    elif isinstance(parent, ast.Compare):
        usage.strings += _strings(parent)
    elif isinstance(parent, ast.Subscript) and parent.value is node:
        index = parent.slice.value if isinstance(parent.slice, ast.Constant) else None
        if isinstance(index, str):
            usage.keys.append(index)
        elif not isinstance(parent.slice, ast.Tuple):
            usage.sequence = True
            usage.length = max(usage.length, index + 1 if isinstance(index, int) else 0)
    elif isinstance(parent, ast.Subscript) and isinstance(parent.value, ast.Dict):
        usage.strings += [text for key in parent.value.keys if key for text in _strings(key)]


def _strings(node: ast.AST) -> list[str]:
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def _note_shape(assignment: ast.Assign, usages: dict[str, Usage]) -> None:
    """`B, T, C = x.shape`, or `= x.size()`."""
    value, target = assignment.value, assignment.targets[0]
    value = value.func if isinstance(value, ast.Call) and not value.args else value
    if isinstance(value, ast.Attribute) and value.attr in ("shape", "size") and isinstance(target, ast.Tuple):
        usage = usages.get(getattr(value.value, "id", ""))
        if usage and not usage.axes and all(isinstance(name, ast.Name) for name in target.elts):
            usage.axes = [getattr(name, "id", "_") for name in target.elts]
