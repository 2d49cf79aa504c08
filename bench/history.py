#!/usr/bin/env python3
"""Scores dgr-hook on commits of public repositories. The format is in docs/benchmarks.md."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
WIDEST_CAUSE = 4  # a cause that spans more lines than this points at nothing
SECONDS = 160


def git(tree: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=tree, check=True, capture_output=True)


def stage(case: Json, mirrors: Path, tree: Path) -> None:
    """Leaves `base` as the last commit in tree, and `head` as the staged change."""
    heads = (mirrors / case["repo"].replace("/", "+")).rglob("HEAD")
    mirror = min(heads, key=lambda path: len(path.parts), default=None)
    if mirror is None:
        sys.exit(f"not measured: {case['repo']} is not in {mirrors}")
    git(tree, "clone", "-q", "--shared", "--no-checkout", str(mirror.parent), ".")
    git(tree, "checkout", "-q", "--detach", case["base"])
    listed = subprocess.run(
        ["git", "ls-files", "-z", "--deleted"], cwd=tree, check=True, capture_output=True, text=True
    )
    if absent := listed.stdout.split("\0")[:-1]:  # a clone may lack its largest files
        git(tree, "update-index", "--force-remove", "--", *absent)
        git(tree, "-c", "user.name=case", "-c", "user.email=case@example.invalid", "commit", "-qnm", "base")
    git(tree, "read-tree", "-m", "-u", case["base"], case["head"])


def points_at(place: Json | None, lines: list[Json]) -> bool:
    if not place:
        return False
    first, last = place["line"], place.get("endLine", place["line"])
    return last - first < WIDEST_CAUSE and any(
        line["path"] == place["path"] and first <= line["line"] <= last for line in lines
    )


def judge(case: Json, report: Json) -> str:
    known = case.get("other_bugs", [])
    alarms = [
        finding
        for finding in report["findings"]
        if finding["severity"] != "note" and not points_at(finding["cause"], known)
    ]
    ran = any(model["status"] == "passed" for model in report["models"])
    if case["kind"] == "clean":
        return "FALSE ALARM" if alarms else "passed" if ran else "unchecked"
    if any(points_at(alarm["cause"], case["cause"]) for alarm in alarms):
        return "localized"
    if any(points_at(alarm.get("symptom"), case["cause"]) for alarm in alarms):
        return "detected"
    return "OTHER ALARM" if alarms else "MISSED, PASSED" if ran else "MISSED, UNCHECKED"


def score(case: Json, args: argparse.Namespace) -> tuple[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        stage(case, args.mirrors, Path(folder))
        command = [*shlex.split(args.command), "--python", args.python, "--format", "json"]
        started = time.monotonic()
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=SECONDS, check=False)
            report = json.loads(done.stdout)
        except (subprocess.TimeoutExpired, ValueError):
            return "NO REPORT", time.monotonic() - started
    if args.reports:
        args.reports.mkdir(parents=True, exist_ok=True)
        (args.reports / f"{case['id']}.json").write_text(done.stdout)
    return judge(case, report), time.monotonic() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a file with one case on each line")
    parser.add_argument("--mirrors", type=Path, required=True, help="a folder of clones, each named owner+name")
    parser.add_argument("--python", type=os.path.abspath, help="an interpreter that has the cases' packages")
    parser.add_argument("--command", default="dgr-hook", help="how to start dgr-hook")
    parser.add_argument("--only", nargs="+", help="the ids to run")
    parser.add_argument("--reports", type=Path, help="keep each report in this folder")
    parser.add_argument("--stage", type=Path, help="only lay the first case out, in this new folder")
    args = parser.parse_args()
    cases = [json.loads(line) for line in args.cases.read_text().splitlines() if line.strip()]
    cases = [case for case in cases if not args.only or case["id"] in args.only]
    if not cases:
        parser.error("no such case")
    if args.stage:
        args.stage.mkdir(parents=True)
        stage(cases[0], args.mirrors, args.stage)
        return 0
    if not args.python:
        parser.error("--python is needed")

    totals: Json = {"bug": {}, "clean": {}}
    times = []
    for case in cases:
        verdict, seconds = score(case, args)
        print(f"{case['id']}: {verdict} ({seconds:.1f} s)", flush=True)
        totals[case["kind"]][verdict] = totals[case["kind"]].get(verdict, 0) + 1
        times.append(seconds)
    print(json.dumps({**totals, "median_seconds": round(statistics.median(times), 1), "longest": round(max(times), 1)}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
