"""A pull-request case in memory, and the folder that bench/score.py reads it from."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Files = dict[str, bytes]


class GateError(Exception):
    """A mistake in a case, a record or the arguments. Its message is shown without a traceback."""


@dataclass(frozen=True)
class Case:
    name: str  # <set>/<case>
    spec: dict[str, Any]  # case.json
    oracle: str
    repository: str  # the name under which cases share `base`
    base: Files
    head: Files  # laid over base
    fixed: Files  # laid over head


def read_files(folder: Path) -> Files:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_folder(folder: Path) -> Case:
    """The case in `folder`, whose parent names its set."""
    base = folder / "base"
    return Case(
        name=f"{folder.parent.name}/{folder.name}",
        spec=json.loads((folder / "case.json").read_bytes()),
        oracle=(folder / "oracle.py").read_bytes().decode(),
        repository=base.resolve().name if base.is_symlink() else folder.name,
        base=read_files(base.resolve()),
        head=read_files(folder / "head"),
        fixed=read_files(folder / "fixed"),
    )


def write_folder(case: Case, parent: Path) -> Path:
    """Lays the case out in `parent`/<set>/<case>, and returns that folder."""
    folder = parent / case.name
    if folder.exists():
        raise GateError(f"{folder} is there already")
    spec = json.dumps(case.spec, indent=2) + "\n"
    write_files({"case.json": spec.encode(), "oracle.py": case.oracle.encode()}, folder)
    for layer, files in (("base", case.base), ("head", case.head), ("fixed", case.fixed)):
        write_files(files, folder / layer)
    return folder
