"""A file of recorded verdicts."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.gate.case import GateError
from bench.gate.verdicts import Marks, regressions

VERSION = 1


class Record:
    def __init__(self, path: Path, marks: Callable[[str], Marks]) -> None:
        stored = json.loads(path.read_text())
        if stored.get("version") != VERSION:
            raise GateError(f"{path}: only version {VERSION} can be read")
        self.verdicts: dict[str, str] = stored["verdicts"]
        self._path, self._marks = path, marks

    def objection(self, name: str, verdict: str) -> str:
        """Why this verdict fails the gate: '' if it does not."""
        if name not in self.verdicts:
            return "no verdict is recorded; add --record"
        return ", ".join(regressions(self._marks(self.verdicts[name]), self._marks(verdict)))

    def update(self, verdicts: Mapping[str, str]) -> None:
        """Rewrites these verdicts, and keeps the others."""
        self.verdicts = dict(sorted({**self.verdicts, **verdicts}.items()))
        self._path.write_text(json.dumps({"version": VERSION, "verdicts": self.verdicts}, indent=2) + "\n")
