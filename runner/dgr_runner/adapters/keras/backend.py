"""Chooses the backend that the project would run on. Keras fixes it at import, before the project can set it."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import json
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder

from dgr_runner import patches
from dgr_runner.loading.project import Project
from dgr_runner.protocol import Job

BACKENDS = ("tensorflow", "jax", "torch")
MOST_FILES = 300
CHOICE = re.compile(r"""^[^#\n]*(?:KERAS_BACKEND["']\s*(?:\]\s*=|,)|set_backend\()\s*["'](\w+)""", re.M)
IMPORT = re.compile(r"^\s*(?:import|from) (.*)", re.M)
USES_TENSORFLOW = re.compile(r"^\s*(import|from) tensorflow\b", re.M)


def choose_backend(project: Project, job: Job) -> str:
    entry = job["build"]["path"]
    folders = entry.split("/")[:-1]
    packages = ["/".join([*folders[:depth], "__init__.py"]) for depth in range(1, len(folders) + 1)]
    near = [project.source(path) for path in [*packages, entry]]
    imported = {word for source in near for line in IMPORT.findall(source) for word in re.findall(r"\w+", line)}
    others = list(itertools.islice(_python_files(project, job), MOST_FILES))
    near += [project.source(path) for path in others if imported & set(os.path.splitext(path)[0].split("/"))]
    # A script that chooses none runs on the default, whatever other scripts choose.
    far = [project.source(path) for path in others] if {"name", "test"} & set(job["build"]) else []
    wishes = [
        *(name for source in near for name in CHOICE.findall(source)),
        *(["tensorflow"] if any(map(USES_TENSORFLOW.search, near)) else []),
        *(name for source in far for name in CHOICE.findall(source)),
        os.environ.get("KERAS_BACKEND"),
        _configured(),
        *BACKENDS,
    ]
    return next((name for name in wishes if name in BACKENDS and _is_installed(name)), BACKENDS[0])


def select_backend(backend: str) -> None:
    """Has the next import of Keras use it, even where this process inherited Keras on another."""
    os.environ["KERAS_BACKEND"] = backend
    loaded = sys.modules.get("keras.src.backend.config")
    if loaded and loaded.backend() != backend:
        for name in [name for name in sys.modules if name.partition(".")[0] == "keras"]:
            del sys.modules[name]
        if tensorflow := sys.modules.get("tensorflow"):
            patches.replace_item(vars(tensorflow), "keras", importlib.import_module("keras._tf_keras.keras"))


def _is_installed(package: str) -> bool:
    return package in sys.modules or PathFinder.find_spec(package) is not None


def _configured() -> str | None:
    home = os.environ.get("KERAS_HOME") or os.path.expanduser("~/.keras")
    with (
        contextlib.suppress(OSError, ValueError, KeyError, TypeError),
        open(os.path.join(home, "keras.json"), "rb") as file,
    ):
        return str(json.load(file)["backend"])
    return None


def _python_files(project: Project, job: Job) -> Iterator[str]:
    yield from job["related"]
    for folder, folders, names in os.walk(project.root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith((".py", ".ipynb")):
                yield os.path.relpath(os.path.join(folder, name), project.root)
