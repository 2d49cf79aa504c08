"""Turns the modules and classes of a walk into scopes of facts."""

from __future__ import annotations

import enum
import inspect
import re
import sys
from types import ModuleType
from typing import Any

import native
import policy
import signatures
import sources
from facts import HEADER, SUBCLASS_MEMBERS, Entry, Scope
from walk import UNKNOWN, Module, Walk

VALUE: Entry = {"kind": "value"}


def _deprecation(function: Any) -> str | bool:
    for layer in signatures.layers(function):
        stated = getattr(layer, "__dict__", {}).get("__deprecated__")
        node = sources.definition(layer)
        message = stated if isinstance(stated, str) else node and sources.deprecation_warning(node)
        if message:
            return sources.replacement_in(message)
    # TensorFlow's decorator marks the docstring's first line.
    return str(getattr(function, "__doc__", "")).split("\n")[0].endswith("(deprecated)")


class Describer:
    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self._functions: dict[tuple[int, bool], tuple[object, Entry | None]] = {}

    def scopes(self) -> dict[str, Scope]:
        scopes = {name: self._module(name, module) for name, module in self.walk.modules.items()}
        scopes.update({name: self._class(name, cls) for name, cls in self.walk.classes.items()})
        return scopes

    def _module(self, name: str, module: Module) -> Scope:
        scope: Scope = {HEADER: {"kind": "module", **({"open": True} if module.is_open else {})}}
        scope.update({member: {"kind": "module"} for member in module.submodules if member not in module.members})
        for member, value in module.members.items():
            entry = self._member(f"{name}.{member}", value)
            if entry and member in module.warnings:
                entry = {**entry, "deprecated": sources.replacement_in(module.warnings[member])}
            if entry and entry["kind"] != "module" and member in module.submodules:
                entry = {**entry, "importable": True}
            if entry:
                scope[member] = entry
        scope.update({member: {"kind": "module", "to": to} for member, to in policy.LINKS.get(name, {}).items()})
        return scope

    def _member(self, path: str, value: Any, bound: bool = False) -> Entry | None:
        kind = type(value)
        if kind.__name__ == "tensortype":
            return {"kind": "class", "returns": "torch.Tensor"}
        initializer = sources.definition(vars(value).get("__init__")) if kind is type else None
        if initializer and sources.is_tombstone(initializer):
            return None
        if issubclass(kind, (ModuleType, type)):
            target = self.walk.name_of(value)
            return {"kind": "class" if issubclass(kind, type) else "module", **({"to": target} if target else {})}
        returns = policy.stated_return(path)
        is_private = path.rpartition(".")[2].startswith("_") and not path.endswith("__call__")
        is_function = inspect.isroutine(value) or (callable(value) and "__wrapped__" in dir(value))
        is_function = is_function or kind.__name__ in ("ufunc", "_ArrayFunctionDispatcher")
        if value is UNKNOWN or is_private or not is_function or not callable(value):
            if kind is property or kind.__name__ == "getset_descriptor":
                read_only = {"readOnly": True} if kind is property and value.fset is None else {}
                return {"kind": "property", **read_only, **({"returns": returns} if returns else {})}
            return VALUE
        if (id(value), bound) not in self._functions:
            self._functions[id(value), bound] = (value, self._function(value, bound))
        entry = self._functions[id(value), bound][1]
        if entry and policy.NO_RETURNS.match(path):
            stripped = [{k: v for k, v in one.items() if k != "returns"} for one in entry.get("signatures", [])]
            return {
                **{k: v for k, v in entry.items() if k != "returns"},
                **({"signatures": stripped} if stripped else {}),
            }
        return {**entry, "returns": returns} if entry and returns else entry

    def _function(self, function: Any, bound: bool) -> Entry | None:
        entry: Entry = {"kind": "method" if bound else "function"}
        inner = signatures.layers(function)[-1]
        node = sources.definition(inner)
        if node and sources.is_tombstone(node):
            return None
        if str(getattr(inner, "__module__", "")).split(".")[0] in getattr(sys, "stdlib_module_names", ()):
            return entry
        if getattr(getattr(function, "__objclass__", None), "__name__", "") == "ndarray":
            # Reductions hand their keywords to Python functions, which name them.
            reductions = sys.modules.get("numpy._core._methods") or sys.modules.get("numpy.core._methods")
            function = getattr(reductions, "_" + re.sub("^(max|min)$", r"a\1", function.__name__), function)
        stated = native.signatures(function)
        accepted = None if stated else signatures.of_function(function, bound)
        entry.update(stated or (accepted.entry() if accepted else {}))
        for name in (getattr(function, "__name__", ""), type(function).__name__):
            if entry.get("loose") and name in policy.UNSTATED_KEYWORDS:
                entry["also"] = policy.UNSTATED_KEYWORDS[name]
        if returns := self._returns(inner):
            entry["returns"] = returns
        if deprecated := _deprecation(function):
            entry["deprecated"] = deprecated
        return entry

    def _returns(self, function: Any) -> str | None:
        annotation = getattr(function, "__annotations__", {}).get("return")
        if isinstance(annotation, str) and re.fullmatch(r"[\w.]+", annotation):
            first, *rest = annotation.split(".")
            annotation = getattr(function, "__globals__", {}).get(first)
            for part in rest:
                annotation = getattr(annotation, "__dict__", {}).get(part)
        return self.walk.name_of(annotation) if isinstance(annotation, type) else None

    def _class(self, name: str, cls: type) -> Scope:
        header: Entry = {"kind": "class"}
        scope: Scope = {HEADER: header}
        order = cls.__mro__[:-1]
        named = [base for base in order[1:] if self.walk.name_of(base)]
        described = {inherited for base in named for inherited in base.__mro__}
        if any(policy.BACKEND_DEPENDENT.fullmatch(f"{base.__module__}.{base.__name__}") for base in order):
            header["open"] = True
        if named:
            header["bases"] = [self.walk.name_of(base) for base in named]
        seen: set[str] = set()
        for owner in order:
            attributes, computed = sources.instance_attributes(owner)
            if computed or "__getattr__" in vars(owner) or inspect.isfunction(vars(owner).get("__getattribute__")):
                header["open"] = True
            if owner not in described:
                for member, value in vars(owner).items():
                    if member not in seen and (member == "__call__" or not member.startswith("_")):
                        entry = self._class_member(f"{name}.{member}", value)
                        scope.update({member: entry} if entry else {})
                annotated = vars(owner).get("__annotations__")
                for member in attributes.union(annotated if isinstance(annotated, dict) else ()):
                    if not member.startswith("_") and not hasattr(cls, member):
                        scope.setdefault(member, VALUE)
            seen.update(vars(owner))
        if issubclass(cls, enum.Enum):
            scope.update(dict.fromkeys(cls.__members__, VALUE))
        elif hasattr(type(cls), "__getattr__"):
            header["open"] = True
        for member in dir(type(cls)):
            if not member.startswith("_") and member not in seen and type(cls) is not type:
                scope.setdefault(member, VALUE)
        scope["__init__"] = self._constructor(cls)
        if added := _subclass_members(cls):
            scope[SUBCLASS_MEMBERS] = {"kind": "value", "names": added}
        return scope

    def _class_member(self, path: str, value: Any) -> Entry | None:
        if isinstance(value, (staticmethod, classmethod)):
            entry = self._member(path, value.__func__, isinstance(value, classmethod))
            return {**entry, "kind": "function"} if entry and entry["kind"] == "method" else entry
        binds = inspect.isfunction(value) or inspect.ismethoddescriptor(value)
        if type(value).__name__ == "classmethod_descriptor" or (
            callable(value) and not binds and not isinstance(value, type)
        ):
            return VALUE
        return self._member(path, value, binds)

    def _constructor(self, cls: type) -> Entry:
        accepted = signatures.of_class(cls)
        entry: Entry = {"kind": "method", **(accepted.entry() if accepted else {})}
        stated = vars(cls).get("__deprecated__")
        deprecated = (
            sources.replacement_in(stated) if isinstance(stated, str) else _deprecation(vars(cls).get("__init__"))
        )
        return {**entry, "deprecated": deprecated} if deprecated else entry


def _subclass_members(cls: type) -> list[str]:
    names: set[str] = set()
    seen: set[type] = set()
    pending: list[type] = type.__subclasses__(cls)
    while pending:
        subclass = pending.pop()
        if subclass not in seen:
            seen.add(subclass)
            names.update(name for name in vars(subclass) if not name.startswith("_"))
            pending += type.__subclasses__(subclass)
    return sorted(names)
