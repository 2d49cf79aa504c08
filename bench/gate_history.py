"""Scores dgr-hook on the real commits of history.jsonl, and fails if a verdict is worse than the recorded one."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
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


def tally(case: history.Json, verdict: str, report: Path) -> Counter[str]:
    """What a commit adds to its set's figures."""
    found = json.loads(report.read_text()) if verdict != "NO REPORT" else {}
    group, lines = case.get("effect", "clean"), found.get("lines", {})
    places = [model.get("behaviour", {}).get("location") for model in found.get("models", [])]
    places += [each["cause"] for each in found.get("findings", []) if each["cause"].get("label") == "first difference"]
    is_named = verdict == "localized" or any(history.points_at(place, case.get("cause", [])) for place in places)
    counts = Counter({group: 1, f"{group}: {verdict}": 1})
    counts["silent: named by an alarm or the behaviour diff"] = int(group == "silent" and is_named)
    counts.update({"lines changed": lines.get("changed", 0), "lines run": lines.get("ran", 0)})
    return counts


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
    sets = {name: (BENCH / f"{name}.jsonl").read_text().splitlines() for name in args.sets}
    cases = {case["id"]: {**case, "set": name} for name, lines in sets.items() for case in map(json.loads, lines)}
    if unknown := [name for name in args.only if name not in cases]:
        parser.error(f"no commit is called {', '.join(unknown)}")

    record = Record(BENCH / "history-verdicts.json", commit_marks)
    outcomes = []
    totals: dict[str, Counter[str]] = {name: Counter() for name in sets}
    with private_session(args.command), tempfile.TemporaryDirectory() as scratch:
        args.reports = args.reports or Path(scratch)
        for name in args.only or cases:
            verdict, seconds = history.score(cases[name], args)
            if args.record:
                record.update({name: verdict})
            totals[cases[name]["set"]] += tally(cases[name], verdict, args.reports / f"{name}.json")
            outcomes.append(Outcome(name, f"{verdict} ({seconds:.1f} s)", record.objection(name, verdict)))
            print(outcomes[-1], flush=True)
    print(json.dumps(totals, indent=2, sort_keys=True))
    return conclude(outcomes)


if __name__ == "__main__":
    sys.exit(main())
