#!/usr/bin/env python3
"""Reviews the last commits of public repositories that touch a model, and lists every warning and error.

    python bench/replay.py ~/src/nanoGPT ~/src/pytorch-cifar --python .venv/bin/python --commits 30

Each is staged on its parent in a temporary clone. Most were good commits, so each alarm must be shown to be a real bug.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

COMMAND = Path(__file__).resolve().parents[1] / "bin/dgr-hook.js"


def git(folder: Path, *args: str) -> str:
    return subprocess.run(
        ["git", *args], cwd=folder, check=True, capture_output=True, text=True, errors="replace"
    ).stdout


def model_commits(clone: Path) -> Iterator[str]:
    """Those with one parent that change a file which defines a module, newest first."""
    for commit in git(clone, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD", "--", "*.py").split():
        if "\n?" in git(clone, "rev-list", "--objects", "--missing=print", "--no-walk", commit, f"{commit}^"):
            continue  # a partial clone lacks one of its files
        paths = git(clone, "diff", "--name-only", "--diff-filter=AM", "-z", f"{commit}^", commit, "--", "*.py")
        if any("nn.Module)" in git(clone, "show", f"{commit}:{path}") for path in paths.split("\0") if path):
            yield commit


def review(clone: Path, commit: str, command: list[str]) -> dict[str, Any] | None:
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
    git(clone, "reset", "--quiet", "--soft", f"{commit}^")
    done = subprocess.run([*command, "--format", "json"], cwd=clone, capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.returncode in (0, 1) and done.stdout else None


def replay(repository: Path, count: int, command: list[str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        git(clone, "clone", "--quiet", "--shared", "--no-checkout", str(repository.resolve()), ".")
        for commit in [commit for commit, _ in zip(model_commits(clone), range(count))]:
            report = review(clone, commit, command)
            statuses = Counter(model["status"] for model in report["models"]) if report else Counter(["no report"])
            alarms = [finding for finding in report["findings"] if finding["severity"] != "note"] if report else []
            totals.update({"commits": 1, "traced": int("passed" in statuses or "failed" in statuses)})
            totals.update({"alarms": len(alarms), "no_report": int(report is None)})
            print(f"{repository.name} {commit[:8]}: {dict(statuses)}", flush=True)
            for alarm in alarms:
                place = f"{alarm['cause']['path']}:{alarm['cause']['line']}"
                print(f"  {alarm['severity']}[{alarm['rule']}] {place}: {alarm['message']}", flush=True)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--python", required=True, help="an interpreter that has the repositories' packages")
    parser.add_argument("--command", default=shlex.quote(str(COMMAND)), help="how to start dgr-hook")
    parser.add_argument("--commits", type=int, default=30)
    args = parser.parse_args()
    command = [*shlex.split(args.command), "--python", os.path.abspath(args.python)]
    for repository in args.repositories:
        print(json.dumps({"repository": repository.name, **replay(repository, args.commits, command)}), flush=True)


if __name__ == "__main__":
    main()
