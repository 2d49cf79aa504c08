"""Finds a library's modules and classes, and gives each the name by which users know it."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import re
import sys
import warnings
from collections import deque
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import policy
import sources

UNKNOWN = object()  # stands for a member that exists and was not loaded
_DEEPEST = 6


@dataclass
class Module:
    is_open: bool = False
    members: dict[str, Any] = field(default_factory=dict)
    submodules: set[str] = field(default_factory=set)
    warnings: dict[str, str] = field(default_factory=dict)


def try_import(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit):
        return None


def public_name(cls: type) -> str | None:
    """The shortest path to a class through the packages above its definition."""
    parts = str(cls.__module__).split(".")
    for length in range(1, len(parts) + 1):
        package = ".".join(parts[:length])
        if not policy.is_read(package):
            return None
        module = sys.modules.get(package)
        lazily_listed = cls.__name__ in getattr(module, "__dict__", {}).get("_class_to_module", ())
        if module and (lazily_listed or vars(module).get(cls.__name__) is cls):
            return f"{package}.{cls.__name__}"
    return None


def _is_cheap(name: str, module: ModuleType, member: str) -> bool:
    """False for a lazy member that would import a module that is not read."""
    lazy = vars(module)
    home = lazy.get("_class_to_module", {}).get(member) or (member if member in lazy.get("_modules", ()) else None)
    parts = home.split(".") if isinstance(home, str) else []
    return all(policy.is_read(".".join([name, *parts[: index + 1]])) for index in range(len(parts)))


def _read(name: str, module: ModuleType) -> Module:
    dynamic = "__getattr__" in vars(module) or hasattr(type(module), "__getattr__")
    read = Module(is_open=dynamic and not policy.ENUMERABLE.match(name))
    listed = set(dir(module)) | set(vars(module))
    guessed: set[str] = set()
    if dynamic and "_class_to_module" not in vars(module):
        tables = [value for value in vars(module).values() if type(value) in (dict, set, list)]
        guessed = sources.module_words(module) | {key for table in tables for key in table if isinstance(key, str)}
    for member in sorted(listed | guessed):
        if member.startswith("__") or not member.isidentifier():
            continue
        if not _is_cheap(name, module, member):
            read.members[member] = UNKNOWN
            continue
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                read.members[member] = getattr(module, member)
            except Exception as error:
                if member in listed and not isinstance(error, AttributeError):
                    read.members[member] = UNKNOWN  # it needs a package that is not installed
        for warning in caught:
            if member in str(warning.message) and "deprecated" in str(warning.message):
                read.warnings[member] = str(warning.message)
    if not isinstance(vars(module).get("__file__"), str) and "__path__" not in vars(module):
        read.is_open = True  # made by C code, so it depends on the build
    for member in sources.conditional_names(module):
        read.members.setdefault(member, UNKNOWN)
    for ending, suffix in policy.ALIAS_SUFFIXES.get(name.split(".")[0], {}).items():
        for member in [member for member in read.members if member.endswith(ending) and dynamic]:
            read.members.setdefault(member + suffix, UNKNOWN)
    read.submodules = {found.name for found in pkgutil.iter_modules(vars(module).get("__path__") or [])}
    child = re.compile(re.escape(module.__name__) + r"\.(\w+)")
    read.submodules |= {match.group(1) for loaded in list(sys.modules) if (match := child.fullmatch(loaded))}
    return read


class Walk:
    def __init__(self, library: str) -> None:
        self.library = library
        self.modules: dict[str, Module] = {}
        self.classes: dict[str, type] = {}
        self._names: dict[int, tuple[object, str]] = {}
        self._visit(library, importlib.import_module(library))
        for name, homes in policy.EXTRA_ROOTS.get(library, {}).items():
            root = next(filter(None, map(try_import, homes)), None)
            if root:
                self._visit(name, root)

    def name_of(self, value: object) -> str | None:
        """The scope that describes a module or class, in this library or another that the database has."""
        if id(value) in self._names:
            return self._names[id(value)][1]
        if isinstance(value, ModuleType):
            name = vars(value).get("__name__")
            return name if name in policy.LIBRARIES else None
        if isinstance(value, type) and str(value.__module__).split(".")[0] in set(policy.LIBRARIES) - {self.library}:
            return public_name(value)
        return None

    def _is_ours(self, home: object) -> bool:
        return str(home).split(".")[0] in (self.library, f"{self.library}lib")

    def _visit(self, root_name: str, root: ModuleType) -> None:
        self._names[id(root)] = (root, root_name)
        pending = deque([(root_name, root)])
        while pending:
            name, module = pending.popleft()
            read = self.modules[name] = _read(name, module)
            for member in sorted(read.submodules | set(read.members)):
                path = f"{name}.{member}"
                wanted = (
                    policy.is_read(path) and path.count(".") <= _DEEPEST and member not in policy.LINKS.get(name, {})
                )
                if wanted and member in read.submodules and read.members.get(member, UNKNOWN) is UNKNOWN:
                    read.members[member] = try_import(f"{module.__name__}.{member}") or UNKNOWN
                value: Any = read.members.get(member)
                if id(value) in self._names:
                    continue
                if issubclass(type(value), ModuleType) and wanted:
                    home = vars(value).get("__name__", "")
                    if self._is_ours(home) and self._belongs(home, module.__name__, member):
                        self._names[id(value)] = (value, path)
                        pending.append((path, value))
                elif issubclass(type(value), type) and inspect.isclass(value) and self._is_ours(value.__module__):
                    self._name_class(value, path)

    def _belongs(self, home: str, parent: str, member: str) -> bool:
        """False for a module that is only imported here, and gets its name elsewhere or none."""
        generated = re.match(r"\w+\.(_api|api|_tf_keras)\.", home) and not member.startswith("_")
        return home == f"{parent}.{member}" or bool(generated)

    def _name_class(self, cls: type, path: str) -> None:
        name = public_name(cls)
        name = name if name and name.split(".")[0] == self.library else path
        if (
            type(cls).__name__ not in policy.STAND_IN_METACLASSES
            and name not in self.classes
            and name not in self.modules
        ):
            self._names[id(cls)] = (cls, name)
            self.classes[name] = cls
