"""Modules that a build makes. No commit holds them, so they come from the work tree or the installed copy."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

from dgr_runner.loading.project import Project

GENERATED = re.compile(r"_\w*|\w*(version|_pb2|_grpc|_cuda|_cpu|_ext|_ops|_cython|_c|_info|_kernels?)|lib\w+")


def built_elsewhere(name: str, folders: Sequence[str], project: Project, checkouts: list[str]) -> ModuleSpec | None:
    """The spec of a compiled or generated submodule that the snapshot's package lacks."""
    inside = list(filter(None, map(project.relative, folders)))
    if not inside:
        return None
    *package, last = name.split(".")
    checked_out = [os.path.join(checkout, folder) for checkout in checkouts for folder in inside]
    installed = [os.path.join(folder, *package) for folder in sys.path if folder.endswith("-packages")]
    spec = PathFinder.find_spec(name, [*checked_out, *installed])
    is_built = spec and (isinstance(spec.loader, ExtensionFileLoader) or re.search(r"version|_pb2|_info", last))
    return spec if is_built else None


def is_own_fault(error: ImportError, project: Project, work_tree: str | None) -> bool:
    """Whether a failed import is of something that the commit should have held."""
    if isinstance(error, ModuleNotFoundError):
        parent, _, lacked = (error.name or "").rpartition(".")
        package = sys.modules.get(parent)
        holder = getattr(package, "__file__", None) if hasattr(package, "__path__") else None
    else:
        named = re.search(r"cannot import name '(\w+)'", str(error))
        holder, lacked = error.path, named[1] if named else ""
        if "partially initialized" in str(error):
            return False  # a cycle that only the order of our imports runs into
    path = project.relative(holder)
    if not path or not path.endswith("__init__.py"):
        return bool(path)
    on_disk = os.path.join(work_tree or project.root, os.path.dirname(path), lacked)
    others = (on_disk + suffix for suffix in ("", ".py", ".pyx", ".cpp", ".cu", ".proto", ".py.in"))
    return not GENERATED.fullmatch(lacked) and not any(map(os.path.lexists, others))
