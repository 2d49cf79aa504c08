"""What a Python callable accepts, seen through its decorators and the `**kwargs` that it passes on."""

from __future__ import annotations

import ast
import inspect
import re
from dataclasses import dataclass, field
from inspect import Parameter
from typing import Any

import sources
from facts import Entry

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_DEEPEST_FORWARDING = 8


@dataclass
class Accepted:
    parameters: list[Parameter]
    also: set[str] = field(default_factory=set)  # keywords that the signature does not show
    loose: bool = False  # something may add or move arguments, so their number proves nothing

    @property
    def is_open(self) -> bool:
        return any(parameter.kind is Parameter.VAR_KEYWORD for parameter in self.parameters)

    def entry(self) -> Entry:
        entry: Entry = {"signatures": [{"parameters": render(self.parameters)}]}
        also = self.also - {parameter.name for parameter in self.parameters}
        if also and not self.is_open:
            entry["also"] = sorted(also)
        if self.loose:
            entry["loose"] = True
        return entry


def render(parameters: list[Parameter]) -> list[str]:
    rendered: list[str] = []
    starred = False
    for index, parameter in enumerate(parameters):
        if parameter.kind is Parameter.KEYWORD_ONLY and not starred:
            rendered.append("*")
        starred = starred or parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_POSITIONAL)
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
        default = "" if parameter.default is Parameter.empty else f"={_literal(parameter.default)}"
        rendered.append(stars + parameter.name + default)
        following = parameters[index + 1].kind if index + 1 < len(parameters) else None
        if parameter.kind is Parameter.POSITIONAL_ONLY and following is not Parameter.POSITIONAL_ONLY:
            rendered.append("/")
    return rendered


def _literal(value: object) -> str:
    items = value if type(value) is tuple else (value,)
    plain = all(item is None or type(item) in (bool, int, float, str) for item in items)
    return repr(value) if plain and len(repr(value)) <= 30 else "..."


def layers(function: Any) -> list[Any]:
    """A function and those that it wraps, outermost first."""
    found = [function]
    while len(found) < 10 and callable(inner := getattr(found[-1], "__wrapped__", None)):
        found.append(inner)
    return found


def _uses(node: sources.Function, name: str) -> list[tuple[ast.AST, ast.AST]]:
    """The parent and grandparent of each mention of a name."""
    parents = {child: parent for parent in ast.walk(node) for child in ast.iter_child_nodes(parent)}
    mentions = (child for child in parents if isinstance(child, ast.Name) and child.id == name)
    return [(parents[mention], parents.get(parents[mention], node)) for mention in mentions]


def _closure_words(function: Any, depth: int = 0) -> set[str]:
    found: set[str] = set()
    for cell in getattr(function, "__closure__", None) or ():
        try:
            value = cell.cell_contents
        except ValueError:
            continue
        items = [*value, *value.values()] if isinstance(value, dict) else value
        for item in items if isinstance(items, (tuple, list, set, frozenset)) else [items]:
            parts = item if isinstance(item, tuple) else (item,)
            found.update(part for part in parts if isinstance(part, str) and part.isidentifier())
        if depth == 0 and inspect.isfunction(value):
            found |= _closure_words(value, 1)
    return found


def _see_through(wrapper: Any, accepted: Accepted) -> bool:
    """Adds what a decorator's wrapper tolerates. False if that cannot be told."""
    if not inspect.isfunction(wrapper):
        return True  # jit, caches and dispatchers written in C pass their arguments on
    node = sources.definition(wrapper)
    if not node:
        return False
    if not node.args.kwarg:
        own = {argument.arg for argument in [*node.args.args, *node.args.kwonlyargs]}
        accepted.also |= own - {"self", "cls"}
        accepted.loose = accepted.loose or not node.args.vararg
        return True
    uses = _uses(node, node.args.kwarg.arg)
    forwards = [call for use, call in uses if isinstance(use, ast.keyword) and use.arg is None]
    if not forwards and not wrapper.__code__.co_filename.endswith("contextlib.py"):
        return False
    rebound = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    edits = any(isinstance(use, (ast.Attribute, ast.Subscript, ast.Compare)) for use, _ in uses)
    adds = any(isinstance(call, ast.Call) and len(call.args) + len(call.keywords) > 3 for call in forwards)
    named = {argument.arg for argument in [*node.args.args[1:], *node.args.kwonlyargs]}
    if edits or adds or named or rebound & {node.args.kwarg.arg, node.args.vararg and node.args.vararg.arg}:
        accepted.also |= sources.words(node) | _closure_words(wrapper) | named
        accepted.loose = True
    return True


def _key(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _taken_key(use: ast.AST, above: ast.AST) -> str | None:
    """The key in `kwargs.pop("key")`, `kwargs["key"]` or `"key" in kwargs`."""
    if isinstance(use, ast.Attribute) and use.attr in ("pop", "get", "setdefault") and isinstance(above, ast.Call):
        return _key(above.args[0]) if above.args else None
    if isinstance(use, ast.Subscript):
        return _key(use.slice)
    if isinstance(use, ast.Call) and ast.unparse(use.func).endswith("_named_param") and len(use.args) > 1:
        return _key(use.args[1])
    return _key(use.left) if isinstance(use, ast.Compare) else None


def _callee(call: ast.Call, function: Any, owners: list[type], depth: int) -> Accepted | None:
    name = ast.unparse(call.func)
    if re.fullmatch(r"super\(.*\)\.__init__", name) and owners:
        return _constructor(owners[1:], depth + 1)
    target = function.__globals__.get(name) if name not in function.__code__.co_varnames else None
    if inspect.isclass(target):
        return of_class(target, depth + 1)
    return of_function(target, depth=depth + 1) if inspect.isfunction(target) else None


def _close(accepted: Accepted, function: Any, owners: list[type], depth: int) -> None:
    """Replaces `**kwargs` with names, if every use is understood and one of them refuses other keywords."""
    node = sources.definition(function)
    if not node or not node.args.kwarg or depth > _DEEPEST_FORWARDING:
        return
    name = node.args.kwarg.arg
    refusal = re.compile(rf"{name}|len\({name}\)( > 0| != 0)?|.* and bool\({name}\)")
    checks = [n for n in node.body if isinstance(n, ast.If) and refusal.fullmatch(ast.unparse(n.test))]
    checks = [check for check in checks if isinstance(check.body[-1], ast.Raise)]
    in_checks = {child for check in checks for child in ast.walk(check)}
    keys: set[str] = set()
    targets: list[tuple[ast.Call, Accepted]] = []
    for use, above in _uses(node, name):
        if use in in_checks:
            continue
        if (key := _taken_key(use, above)) is not None:
            keys.add(key)
        elif isinstance(use, ast.keyword) and use.arg is None and isinstance(above, ast.Call):
            target = _callee(above, function, owners, depth)
            if not target or target.is_open:
                return
            targets.append((above, target))
        else:
            return
    always = {child for statement in node.body if not isinstance(statement, ast.If) for child in ast.walk(statement)}
    if not checks and not any(call in always for call, _ in targets):
        return
    own = [parameter for parameter in accepted.parameters if parameter.kind is not Parameter.VAR_KEYWORD]
    for call, target in targets:
        accepted.also |= target.also
        given = sum(not isinstance(argument, ast.Starred) for argument in call.args)
        fixed = {keyword.arg for keyword in call.keywords} | {parameter.name for parameter in own}
        rest = [p for i, p in enumerate(target.parameters) if i >= given or p.kind not in _POSITIONAL]
        rest = [p for p in rest if p.name not in fixed or p.kind is Parameter.VAR_POSITIONAL]
        if own and own[-1].kind is Parameter.VAR_POSITIONAL and given < len(call.args) and len(targets) == 1:
            own = own[:-1] + rest
            accepted.loose = accepted.loose or target.loose or bool(keys)
        else:
            named = (p for p in rest if p.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY))
            own += [
                p.replace(kind=Parameter.KEYWORD_ONLY, default=... if p.default is Parameter.empty else p.default)
                for p in named
            ]
    accepted.parameters = own
    accepted.also |= keys


def of_function(
    function: Any, bound: bool = False, owners: list[type] | None = None, depth: int = 0
) -> Accepted | None:
    if getattr(function, "__qualname__", "").startswith("boolean_dispatch."):
        function = inspect.getclosurevars(function).nonlocals["if_false"]  # torch's pooling and `unique`
    *wrappers, inner = layers(function)
    try:
        parameters = list(inspect.signature(inner).parameters.values())
    except (TypeError, ValueError):
        return None
    if inspect.isfunction(inner) and "__signature__" in vars(inner) and sources.definition(inner):
        return None  # the stated signature is for documentation
    if any(default is Parameter.empty for default in getattr(inner, "__defaults__", None) or ()):
        # `inspect` cannot tell this default from having none.
        positional = [parameter.name for parameter in parameters if parameter.kind in _POSITIONAL]
        optional = positional[-len(inner.__defaults__) :]
        parameters = [p.replace(default=...) if p.name in optional and p.default is p.empty else p for p in parameters]
    if bound and parameters and parameters[0].kind in _POSITIONAL:
        parameters = parameters[1:]
    accepted = Accepted(parameters)
    if not inspect.isfunction(inner) and not inspect.ismethod(inner):
        # The signatures that C functions state are often stricter than their parsers.
        relaxed = [p.replace(kind=Parameter.POSITIONAL_OR_KEYWORD) if p.kind in _POSITIONAL else p for p in parameters]
        accepted = Accepted(relaxed, loose=True)
    elif accepted.is_open and inspect.isfunction(inner):
        _close(accepted, inner, owners or [], depth)
    return accepted if all(_see_through(wrapper, accepted) for wrapper in wrappers) else None


def _constructor(order: list[type], depth: int) -> Accepted | None:
    for index, owner in enumerate(order):
        if owner is object:
            return Accepted([])
        initializer = vars(owner).get("__init__")
        if initializer is not None:
            is_python = inspect.isfunction(initializer) and "Protocol" not in initializer.__qualname__
            return of_function(initializer, True, order[index:], depth) if is_python else None
    return None


def of_class(cls: type, depth: int = 0) -> Accepted | None:
    metaclass_call = type(cls).__call__
    if inspect.isfunction(metaclass_call) and not metaclass_call.__module__.startswith("flax.nnx"):
        return None
    if next(owner for owner in cls.__mro__ if "__init__" in vars(owner)) is not object:
        return _constructor(list(cls.__mro__), depth)
    new: Any = cls.__new__
    if inspect.isfunction(new):
        return of_function(new, True)
    return Accepted([]) if new is object.__new__ else None
