"""Makes the environments that releases.json lists."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Environment:
    name: str
    conda: list[str]
    pip: list[str]
    read: list[str]

    def python(self, folder: Path) -> Path:
        """The environment's interpreter under `folder`, installed first if need be."""
        prefix = folder / self.name
        python, ready = prefix / "bin" / "python", prefix / ".ready"
        if not ready.exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--no-pyc", "--channel", "conda-forge"]
            subprocess.run([*create, "--prefix", str(prefix), "pip", *self.conda], check=True)
            if self.pip:
                subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *self.pip], check=True)
            ready.touch()
        return python


def environments() -> list[Environment]:
    listed = json.loads(Path(__file__).with_name("releases.json").read_text())
    return [Environment(name, **fields) for name, fields in listed.items()]
