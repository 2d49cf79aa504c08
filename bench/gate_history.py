"""Scores dgr-hook on the real commits of history.jsonl, and fails if a verdict is worse than the recorded one."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from pathlib import Path

BENCH = Path(__file__).resolve().parent
sys.path[0] = str(BENCH.parent)

from bench import history  # noqa: E402
from bench.gate.outcome import Outcome, conclude  # noqa: E402
from bench.gate.product import CHECKOUT, private_session  # noqa: E402
from bench.gate.record import Record  # noqa: E402
from bench.gate.verdicts import commit_marks  # noqa: E402

SETS = sorted(path.stem for path in BENCH.glob("history*.jsonl"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="npm run bench:history --", description=__doc__)
    parser.add_argument("mirrors", type=lambda text: Path(text).resolve(), help="a folder of clones named owner+name")
    parser.add_argument("--only", nargs="+", default=[], metavar="ID", help="the commits to run")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, help="by default, all")
    parser.add_argument("--record", action="store_true", help="record these verdicts, better or worse")
    parser.add_argument("--reports", type=Path, help="keep each report in this folder")
    parser.add_argument("--python", type=os.path.abspath, default=sys.executable, help="has the commits' packages")
    parser.add_argument("--command", default=CHECKOUT, help="how to start dgr-hook; by default, this checkout")
    args = parser.parse_args()
    lines = [line for name in args.sets for line in (BENCH / f"{name}.jsonl").read_text().splitlines()]
    cases = {case["id"]: case for case in map(json.loads, lines)}
    if unknown := [name for name in args.only if name not in cases]:
        parser.error(f"no commit is called {', '.join(unknown)}")

    record = Record(BENCH / "history-verdicts.json", commit_marks)
    outcomes = []
    totals: dict[str, Counter[str]] = {"bug": Counter(), "clean": Counter()}
    with private_session(args.command):
        for name in args.only or cases:
            verdict, seconds = history.score(cases[name], args)
            if args.record:
                record.update({name: verdict})
            totals[cases[name]["kind"]][verdict] += 1
            outcomes.append(Outcome(name, f"{verdict} ({seconds:.1f} s)", record.objection(name, verdict)))
            print(outcomes[-1], flush=True)
    print(json.dumps(totals))
    return conclude(outcomes)


if __name__ == "__main__":
    sys.exit(main())
