"""Stages a change, runs the real command on it, and judges the report and the patch."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import Any

from bench.mutating.changes import Change
from bench.mutating.oracle import Oracle
from bench.score import ALARMS, MOST_ALARMS, Result, points_at

SECONDS = 900


@dataclass
class Scored(Result):
    restored: bool = False  # the patched models compute what they did without the fault
    report: dict[str, Any] = field(default_factory=dict)
    patch: str = ""


def _undoes_harmless_edit(change: Change, patched: bytes) -> bool:
    base, head, after = (data.splitlines() for data in (change.base, change.head, patched))
    olds = [base[line - 1] for edit in change.harmless for line in edit.lines]
    return any(after.count(old) > head.count(old) for old in olds)


def _judge(change: Change, command: list[str], oracle: Oracle, result: Scored) -> None:
    repository, started = change.repository, time.monotonic()
    words = [*command, "--python", sys.executable, "--format", "json", "--fix"]
    try:
        done = subprocess.run(words, cwd=repository.root, capture_output=True, text=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        result.problem = f"no report in {SECONDS} s"
        return
    result.seconds = round(time.monotonic() - started, 1)
    if done.returncode not in (0, 1) or not done.stdout:
        result.problem = f"no report: {done.stderr.strip()[:300]}"
        return
    result.report = json.loads(done.stdout)
    alarms = [finding for finding in result.report["findings"] if finding["severity"] in ALARMS]
    statuses = {model["status"] for model in result.report["models"]}
    causes = [{"path": change.path, "line": line} for line in (change.fault.lines if change.fault else ())]
    result.alarms, result.blocked = len(alarms), done.returncode == 1
    result.passed = "passed" in statuses and "failed" not in statuses
    result.localized = 0 < len(alarms) <= MOST_ALARMS and points_at(alarms[0]["cause"], causes)
    result.patch = repository.git("diff", "-U0")
    result.patched = bool(result.patch)
    if result.patched and change.fault:
        outcome = oracle.outcome(repository, change.subject)
        undoes = _undoes_harmless_edit(change, (repository.root / change.path).read_bytes())
        result.repaired = outcome.works_like(change.sound) and not undoes
        pairs = zip(outcome.values, change.sound.values)
        result.restored = result.repaired and all(math.isclose(a, b, rel_tol=1e-6) for a, b in pairs)


def score(change: Change, command: list[str], oracle: Oracle) -> Scored:
    category = change.fault.kind if change.fault else "+".join(edit.kind for edit in change.harmless)
    result = Scored(change.name, "bug" if change.fault else "clean", category)
    try:
        (change.repository.root / change.path).write_bytes(change.head)
        change.repository.git("add", change.path)
        _judge(change, command, oracle, result)
    finally:
        change.repository.restore()
    return result
