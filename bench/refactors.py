"""Runs `--expect-same` on the real refactors of refactors.jsonl: as they are, and with one seeded slip in each."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BENCH = Path(__file__).resolve().parent
sys.path[0] = str(BENCH.parent)

from bench import history  # noqa: E402
from bench.gate.product import CHECKOUT, private_session  # noqa: E402

TARGET_SHARE = 0.9


def seed(slip: history.Json, tree: Path) -> None:
    file = tree / slip["path"]
    lines = file.read_bytes().splitlines(keepends=True)
    old, line = slip["old"].encode(), lines[slip["line"] - 1]
    if old not in line:
        sys.exit(f"{slip['path']}:{slip['line']} does not hold {slip['old']}")
    lines[slip["line"] - 1] = line.replace(old, slip["new"].encode(), 1)
    file.write_bytes(b"".join(lines))
    history.git(tree, "add", slip["path"])


def check(tree: Path, name: str, args: argparse.Namespace) -> history.Json:
    command = [*shlex.split(CHECKOUT), "--python", args.python, "--format", "json", "--expect-same"]
    text = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False).stdout
    if args.reports:
        args.reports.mkdir(parents=True, exist_ok=True)
        (args.reports / f"{name}.json").write_text(text)
    report: history.Json = json.loads(text)
    return report


def verdict_as_is(report: history.Json) -> str:
    if any(finding["severity"] != "note" for finding in report["findings"]):
        return "FAILED"
    if any(each["check"].startswith("the behaviour of ") for each in report["skipped"]):
        return "not compared"
    is_same = any(model.get("behaviour", {}).get("status") == "same" for model in report["models"])
    return "same" if is_same else "not compared"


def main() -> int:
    parser = argparse.ArgumentParser(prog="npm run bench:refactors --", description=__doc__)
    parser.add_argument("mirrors", type=lambda text: Path(text).resolve(), help="a folder of clones named owner+name")
    parser.add_argument("--only", nargs="+", default=[], metavar="ID", help="the commits to run")
    parser.add_argument("--reports", type=Path, help="keep each report in this folder")
    parser.add_argument("--python", type=os.path.abspath, default=sys.executable, help="has the commits' packages")
    args = parser.parse_args()
    every_case = map(json.loads, (BENCH / "refactors.jsonl").read_text().splitlines())
    cases = [case for case in every_case if not args.only or case["id"] in args.only]
    if not cases:
        parser.error("no such commit")

    as_is: Counter[str] = Counter()
    slipped: Counter[str] = Counter()
    with private_session(CHECKOUT):
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                tree = Path(folder)
                history.stage(case, args.mirrors, tree)
                first = verdict_as_is(check(tree, case["id"], args))
                seed(case["slip"], tree)
                report = check(tree, f"{case['id']}-slip", args)
            second = history.judge({"kind": "bug", "cause": [case["slip"]]}, report)
            as_is[first] += 1
            slipped[second] += 1
            print(f"{case['id']}: {first}; with the slip: {second}", flush=True)
    print(json.dumps({"as they are": as_is, "with a slip": slipped}))
    return int(as_is["FAILED"] > 0 or min(as_is["same"], slipped["localized"]) < TARGET_SHARE * len(cases))


if __name__ == "__main__":
    sys.exit(main())
