"""How long the real commits of history.jsonl take, as ratios to `import torch` in the same run."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
sys.path[0] = str(BENCH.parent)

from bench import history  # noqa: E402
from bench.gate.product import CHECKOUT, private_session  # noqa: E402

HOOK_SECONDS = 10
TARGETS = {"warm": (1, 2), "cold": (3, 5)}


def timed(command: list[str], folder: Path, **variables: str) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True)
    return time.monotonic() - started, done.stdout


def measure(case: dict[str, Any], tree: Path, python: str) -> dict[str, Any]:
    """The cold run stands for an earlier commit. Its runs of base are forgotten, as a new commit has another base."""
    command = shlex.split(CHECKOUT)
    check = [*command, "--python", python, "--format", "json"]
    cache = Path(os.environ["DGR_CACHE_DIR"])

    def run(forgotten: list[str], *flags: str) -> tuple[float, str]:
        for name in forgotten:
            shutil.rmtree(cache / name, ignore_errors=True)
        seconds, report = timed([*check, *flags], tree)
        return seconds, history.judge(case, json.loads(report))

    timed([*command, "daemon", "stop"], tree)
    torch, _ = timed([python, "-c", "import torch"], tree)
    cold, _ = run(["runs", "bytecode", "snapshots"])
    warm, verdict = run(["runs"])
    # The flag, unlike `--hook`, leaves no background process to disturb the next commit's times.
    hook, in_time = run(["runs"], f"--time-budget={HOOK_SECONDS}") if warm > HOOK_SECONDS / 3 else (warm, verdict)
    return {"torch": torch, "cold": cold, "warm": warm, "hook": hook, "verdict": verdict, "in_time": in_time}


def main() -> int:
    parser = argparse.ArgumentParser(prog="npm run bench:speed --", description=__doc__)
    parser.add_argument("mirrors", type=lambda text: Path(text).resolve(), help="a folder of clones named owner+name")
    parser.add_argument("--only", nargs="+", default=[], metavar="ID", help="the commits to run")
    parser.add_argument("--python", type=os.path.abspath, default=sys.executable, help="has the commits' packages")
    args = parser.parse_args()
    cases = map(json.loads, (BENCH / "history.jsonl").read_text().splitlines())
    rows = []
    with private_session(CHECKOUT):
        for case in (case for case in cases if not args.only or case["id"] in args.only):
            with tempfile.TemporaryDirectory() as folder:
                history.stage(case, args.mirrors, Path(folder))
                rows.append(measure(case, Path(folder), args.python))
            print(case["id"], *(f"{k} {v:.1f}" if isinstance(v, float) else v for k, v in rows[-1].items()), flush=True)
    if not rows:
        parser.error("no such commit")

    torch = statistics.median(row["torch"] for row in rows)
    build = timed([args.python, "-c", "import torch; print(torch.__version__)"], BENCH)[1].strip()
    print(f"`import torch` ({build}) takes {torch:.2f} s")
    is_met = True
    for name, targets in TARGETS.items():
        ratios = sorted(row[name] / torch for row in rows)
        found = statistics.median(ratios), ratios[-(-9 * len(ratios) // 10) - 1]
        print(f"{name}: median {found[0]:.1f} (target {targets[0]}), nine in ten {found[1]:.1f} (target {targets[1]})")
        is_met &= all(ratio <= target for ratio, target in zip(found, targets))
    same, longest = sum(row["verdict"] == row["in_time"] for row in rows), max(row["hook"] for row in rows)
    print(f"within {HOOK_SECONDS} s: the full run's verdict on {same} of {len(rows)}; the longest took {longest:.1f} s")
    return int(not (is_met and same >= 0.9 * len(rows) and longest <= HOOK_SECONDS + 1))


if __name__ == "__main__":
    sys.exit(main())
