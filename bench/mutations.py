#!/usr/bin/env python3
"""Scores dgr-hook on seeded faults in real model files, and on harmless edits to them.

Run it with an interpreter that has torch and torchvision:

    python bench/mutations.py ~/src/pytorch-cifar ~/src/nanoGPT ~/src/examples torchvision.models

A mutant is a wrong size or axis among harmless edits, kept if the model then raises under plain torch. It is repaired
if, after --fix, the models run with base's output shapes and no harmless edit was undone; any other patch is wrong. It
is also restored if they compute what they did before. bench/mutating/subjects.toml says how each model is run.
A name such as m7 or h3 stands for the same change as long as the seed, the targets and their files do.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
# This folder must leave the path, or its coverage.py would pass for the `coverage` package.
sys.path[0] = str(HERE.parent)

from bench.mutating.changes import Change, Drawer  # noqa: E402
from bench.mutating.oracle import Oracle  # noqa: E402
from bench.mutating.scoring import Scored, score  # noqa: E402
from bench.mutating.subjects import Repository, name_of, read_subjects  # noqa: E402
from bench.score import summary, verdict  # noqa: E402


def change_name(text: str) -> str:
    if not re.fullmatch(r"[mh][1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"{text} is not a name such as m7 or h3")
    return text


def parse_options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dgr-hook-mutations"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+", help="checkouts, or the names of installed packages")
    parser.add_argument("--mutants", type=int, default=40)
    parser.add_argument("--harmless", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", type=change_name, help="run just these changes, and show each in full")
    parser.add_argument("--diff", action="store_true", help="print the changes, and do not run dgr-hook")
    parser.add_argument("--command", default=shlex.quote(str(HERE.parent / "bin/dgr-hook.js")))
    parser.add_argument("--subjects", type=Path, default=HERE / "mutating/subjects.toml")
    parser.add_argument("--cache", type=Path, default=cache, help="keeps what plain torch said of each edit")
    parser.add_argument("--json", type=Path, help="also write each result here, with its report and patch")
    return parser.parse_args()


def title(change: Change) -> str:
    lines = ",".join(map(str, sorted(change.fault.lines))) if change.fault else ""
    return f"{change.name} {change.subject.project}/{change.path}{lines and ':'}{lines}"


def evidence(change: Change, result: Scored | None) -> str:
    lines = [*change.diff().splitlines()[2:], *([f"torch says: {change.failure}"] if change.fault else [])]
    if result:
        for finding in result.report.get("findings", []):
            place = f"{finding['cause']['path']}:{finding['cause']['line']}"
            lines.append(f"{finding['severity']}[{finding['rule']}] {place}: {finding['message']}")
        for model in result.report.get("models", [])[:8]:
            lines.append(f"{model['status']}: {model['name']} {model.get('reason', '').partition(chr(10))[0][:200]}")
        lines += [f"patch {line}" for line in result.patch.splitlines()[2:]]
    return "\n".join(f"    {line}" for line in lines)


def is_right(result: Scored) -> bool:
    return result.localized and result.repaired if result.kind == "bug" else verdict(result) == "passed"


def main() -> None:
    options = parse_options()
    # The two kinds alternate, so that a run that is cut short has seen both.
    counts = {"m": options.mutants, "h": options.harmless}
    spread = sorted((n / count, f"{kind}{n}") for kind, count in counts.items() for n in range(1, count + 1))
    subjects = read_subjects(options.subjects, options.targets)
    oracle = Oracle(options.cache)
    results: list[Scored] = []
    with tempfile.TemporaryDirectory() as scratch:
        repositories = {name_of(t): Repository(t, subjects, Path(scratch).resolve()) for t in options.targets}
        drawer = Drawer(subjects, repositories, oracle, options.seed)
        for name in options.only or [name for _, name in spread]:
            change = drawer.draw(name)
            if options.diff:
                print(title(change), evidence(change, None), sep="\n", flush=True)
                continue
            result = score(change, shlex.split(options.command), oracle)
            results.append(result)
            ending = f"{', restored' if result.restored else ''} ({result.seconds} s)"
            print(f"{title(change)} [{result.category}]: {verdict(result)}{ending}", flush=True)
            if options.only or not is_right(result):
                print(evidence(change, result), flush=True)
            if options.json:
                options.json.write_text(json.dumps([asdict(each) for each in results], indent=1))
    if results:
        print(json.dumps({**summary(list(results)), "restored": sum(result.restored for result in results)}))


if __name__ == "__main__":
    main()
