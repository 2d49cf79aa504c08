"""Facts read from the source of live functions, classes and modules."""

from __future__ import annotations

import ast
import functools
import re
import sys
import tokenize
from collections.abc import Iterator
from typing import Any, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
_FAREWELL = re.compile(r"(now|been|was) removed|not supported in Keras 3")
_REPLACEMENT = re.compile(r"(?:[uU]se|favou?r of|replaced (?:by|with)) (?:the )?['`]*([a-z]\w*(?:\.\w+)+)")


def _blocks(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "handlers", "finalbody"):
        yield from getattr(node, field, ())


@functools.lru_cache(maxsize=200)
def _parse(path: str) -> tuple[ast.Module, str, dict[int | str, Any]] | None:
    """A file's tree, its text, and its functions by first line and classes by name."""
    try:
        with tokenize.open(path) as file:
            text = file.read()
        tree = ast.parse(text)
    except (OSError, SyntaxError, ValueError):
        return None
    index: dict[int | str, Any] = {}
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            index[min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])] = node
        elif isinstance(node, ast.ClassDef):
            index[node.name] = node
        pending.extend(_blocks(node))
    return tree, text, index


def _module_file(module: object) -> tuple[ast.Module, str, dict[int | str, Any]] | None:
    path = vars(module).get("__file__") if module else None
    return _parse(path) if isinstance(path, str) and path.endswith(".py") else None


def definition(function: Any) -> Function | None:
    code = getattr(function, "__code__", None)
    parsed = _parse(code.co_filename) if code is not None and hasattr(code, "co_filename") else None
    return parsed[2].get(code.co_firstlineno) if parsed and code else None


def words(node: ast.AST) -> set[str]:
    """The string constants that could be names."""
    constants = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    return {value for value in constants if isinstance(value, str) and value.isidentifier()}


def module_words(module: object) -> set[str]:
    parsed = _module_file(module)
    return words(parsed[0]) if parsed else set()


def conditional_names(module: object) -> set[str]:
    """Names that a module binds under a condition, which another build or platform may meet."""
    parsed = _module_file(module)
    if not parsed:
        return set()
    library = vars(module)["__name__"].split(".")[0]
    names: set[str] = set()
    pending: list[ast.AST] = [node for node in parsed[0].body if isinstance(node, (ast.If, ast.Try))]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and re.search(r"TYPE_CHECKING|__main__", ast.unparse(node.test)):
            pending.extend(node.orelse)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.ImportFrom) and node.level == 1 and node.names[0].name == "*":
            names |= conditional_names(sys.modules.get(f"{vars(module)['__package__']}.{node.module}"))
        elif isinstance(node, ast.ImportFrom) and not node.level and not str(node.module).startswith(library):
            continue  # what another package may provide is not this library's
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            names.update((alias.asname or alias.name).split(".")[0] for alias in node.names)
        elif isinstance(node, ast.Assign):
            names.update(target.id for target in node.targets if isinstance(target, ast.Name))
        else:
            pending.extend(_blocks(node))
    return names - {"*"}


@functools.cache
def instance_attributes(cls: type) -> tuple[frozenset[str], bool]:
    """The attributes that a class's own methods set, and whether they also set some by computed names."""
    home = next((f for f in vars(cls).values() if type(f).__name__ == "function"), None)
    parsed = _module_file(sys.modules.get(cls.__module__))
    if home is not None and not (parsed and cls.__name__ in parsed[2]):
        parsed = _parse(home.__code__.co_filename)
    node = parsed[2].get(cls.__name__) if parsed else None
    if not parsed or not node:
        return frozenset(), False
    text = "\n".join(parsed[1].split("\n")[node.lineno - 1 : node.end_lineno])
    names = re.findall(r"\bself\.(\w+)\s*(?::[^=\n]+)?(?:=(?!=)|,)", text)
    names += re.findall(r"(?:register_\w+|add_module|__setattr__)\(\s*(?:self,\s*)?[\"'](\w+)", text)
    return frozenset(names), bool(re.search(r"setattr\(\s*self", text))


def is_tombstone(node: Function) -> bool:
    """Whether the function remains only to say that it was removed."""
    *others, last = node.body
    if others and isinstance(others[-1], ast.ImportFrom) and isinstance(last, ast.Return):
        # A method that only hands over to such a function.
        target = definition(getattr(sys.modules.get(str(others[-1].module)), others[-1].names[0].name, None))
        return target is not None and target is not node and is_tombstone(target)
    straight = all(isinstance(statement, (ast.Expr, ast.Assign)) for statement in others)
    return straight and isinstance(last, ast.Raise) and bool(_FAREWELL.search(ast.unparse(last)))


def deprecation_warning(node: Function) -> str | None:
    """The text of a deprecation warning that every call gives."""
    for statement in node.body:
        if isinstance(statement, (ast.If, ast.Try)) and any(isinstance(n, ast.Return) for n in ast.walk(statement)):
            return None
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and re.search(r"warn|deprecation", ast.unparse(call.func)):
            text = ast.unparse(call)
            if re.search(r"(is|are|was|been) deprecated", text):
                return text
    return None


def replacement_in(message: str) -> str | bool:
    """The dotted name that a deprecation message recommends, or just True."""
    match = _REPLACEMENT.search(message)
    return match.group(1) if match else True
