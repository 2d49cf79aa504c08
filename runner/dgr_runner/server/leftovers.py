"""Keeps what a zygote imported for earlier jobs from standing in for a project's own modules."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from dgr_runner.loading.project import Project
from dgr_runner.protocol import Job

RUNNER = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


def top_level_modules() -> set[str]:
    return {name for name in sys.modules if "." not in name}


def is_installed(filename: str) -> bool:
    """Whether a file is Python's, the runner's or a package's that was copied into an environment."""
    real = os.path.realpath(filename)
    homes = (RUNNER, os.path.realpath(os.path.dirname(os.__file__)))
    return "-packages" + os.sep in real + os.sep or any((real + os.sep).startswith(home + os.sep) for home in homes)


def checked_out(names: Iterable[str]) -> set[str]:
    """The imported modules that come from a git work tree, as an editable install does."""
    # Asking a lazy module for an attribute would load it.
    return {name for name in names if is_checked_out(getattr(sys.modules[name], "__dict__", {}).get("__file__"))}


def is_checked_out(filename: object) -> bool:
    if not isinstance(filename, str) or not os.path.isabs(filename) or is_installed(filename):
        return False
    folder = os.path.realpath(filename)
    while folder != (folder := os.path.dirname(folder)):
        if os.path.lexists(os.path.join(folder, ".git")):
            return True
    return False


def shadowed_by(job: Job, names: set[str]) -> set[str]:
    """Those of the names under which the job's project has a module of its own."""
    project, path = Project(job["root"]), job["build"]["path"]
    parts = path.split("/")
    above = [os.path.join(project.root, *parts[:depth]) for depth in range(len(parts))]
    # The exact search path costs a parse, and few projects have such a name anywhere near.
    near = _modules_in([*above, *(os.path.join(folder, "src") for folder in above)], names)
    return near and _modules_in(project.search_path(path), near)


def _modules_in(folders: list[str], names: set[str]) -> set[str]:
    return {
        name
        for folder in filter(os.path.isdir, folders)
        for name in names.intersection(entry.removesuffix(".py") for entry in os.listdir(folder))
        if any(os.path.isfile(os.path.join(folder, name + ending)) for ending in (".py", "/__init__.py"))
    }


def forget(packages: set[str]) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in packages] if packages else ():
        del sys.modules[name]
