"""The files to mutate, and scratch repositories that hold them."""

from __future__ import annotations

import importlib.util
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import tomllib
from bench.score import GIT


@dataclass(frozen=True)
class Subject:
    project: str
    path: str
    models: list[str]
    inputs: str
    script: bool = False
    setup: str = ""
    weight: int = 1


def name_of(target: str) -> str:
    return Path(target).resolve().name if Path(target).is_dir() else target


def read_subjects(listing: Path, targets: list[str]) -> list[Subject]:
    projects = tomllib.loads(listing.read_text())["projects"]
    names = sorted(map(name_of, targets))
    if unknown := [name for name in names if name not in projects]:
        raise SystemExit(f"{listing} does not say how to run the models of {', '.join(unknown)}")
    return [Subject(name, path, **table) for name in names for path, table in projects[name].items()]


def _copy_from_package(package: str, paths: list[str], to: Path) -> None:
    """Copies files as a project that vendors them would: with their private helpers, and the rest imported."""
    top, *inner = package.split(".")
    spec = importlib.util.find_spec(top)
    if not spec or not spec.origin:
        raise SystemExit(f"{package} is neither a folder nor an installed package")
    folder, parent = Path(spec.origin).parent.joinpath(*inner), package.rpartition(".")[0]
    to.mkdir(parents=True)
    for file in [*folder.glob("_[!_]*.py"), *(folder / path for path in paths)]:
        (to / file.name).write_text(re.sub(r"(?m)^from \.\.(?=\w)", f"from {parent}.", file.read_text()))
    (to / "__init__.py").touch()


class Repository:
    """A committed copy of a project, so that the checkout itself is never written to."""

    def __init__(self, target: str, subjects: list[Subject], scratch: Path) -> None:
        name = name_of(target)
        self.root = scratch / name
        self._prefix = "" if Path(target).is_dir() else "vendored/"
        if self._prefix:
            _copy_from_package(target, [s.path for s in subjects if s.project == name], self.root / self._prefix)
        else:
            shutil.copytree(target, self.root, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "base")

    def path_of(self, subject: Subject) -> str:
        return self._prefix + subject.path

    def git(self, *words: str) -> str:
        return subprocess.run([*GIT, *words], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def restore(self) -> None:
        self.git("reset", "-q", "--hard")
