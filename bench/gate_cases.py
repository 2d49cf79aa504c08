"""Scores dgr-hook on the stored cases, and fails if a verdict is worse than the recorded one."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import tomllib

BENCH = Path(__file__).resolve().parent
sys.path[0] = str(BENCH.parent)

from bench import score  # noqa: E402
from bench.gate import store  # noqa: E402
from bench.gate.case import GateError, write_folder  # noqa: E402
from bench.gate.disguise import disguised  # noqa: E402
from bench.gate.outcome import Outcome, conclude, write_junit  # noqa: E402
from bench.gate.product import CHECKOUT, private_session  # noqa: E402
from bench.gate.record import Record  # noqa: E402
from bench.gate.recorded import reviewing  # noqa: E402
from bench.gate.verdicts import case_marks, case_verdict  # noqa: E402


@dataclass(frozen=True)
class Trial:
    name: str
    seed: int | None  # of the disguise
    is_reviewed: bool

    @property
    def key(self) -> str:
        return f"{self.name} --reviewed" if self.is_reviewed else self.name

    def __str__(self) -> str:
        return self.key if self.seed is None else f"{self.key} --disguise {self.seed}"

    def score(self, parent: Path, command: list[str], python: str) -> score.Result:
        with ExitStack() as stack:
            flags = stack.enter_context(reviewing(self.name)) if self.is_reviewed else []
            return score.score(self.lay_out(parent), [*command, *flags], python)

    def lay_out(self, parent: Path) -> Path:
        case = store.load(self.name)
        return write_folder(case if self.seed is None else disguised(case, self.seed), parent / str(self.seed))


def trials_of(args: argparse.Namespace) -> list[Trial]:
    if not args.slice:
        return [Trial(name, args.disguise, args.reviewed) for name in store.select(args.cases)]
    groups = tomllib.loads((BENCH / "slice.toml").read_text())["group"]
    return [
        Trial(name, group.get("disguise"), "reviewed" in group)
        for group in groups
        for name in store.select(group["cases"])
    ]


def validate(trials: list[Trial], work: Path, args: argparse.Namespace) -> list[Outcome]:
    outcomes = []
    with ThreadPoolExecutor(args.jobs) as pool:
        errors = pool.map(lambda trial: score.validate(trial.lay_out(work), args.python), trials)
        for trial, error in zip(trials, errors):
            outcomes.append(Outcome(str(trial), "invalid" if error else "valid", error))
            print(outcomes[-1], flush=True)
    return outcomes


def judge(trials: list[Trial], work: Path, args: argparse.Namespace) -> list[Outcome]:
    record = Record(BENCH / "case-verdicts.json", case_marks)
    command = shlex.split(args.command)
    outcomes, results = [], []
    with private_session(args.command), ThreadPoolExecutor(args.jobs) as pool:
        scored = pool.map(lambda trial: trial.score(work, command, args.python), trials)
        for trial, result in zip(trials, scored):
            # A disguise must earn the verdict of the plain case, so it never sets one.
            if args.record and trial.seed is None:
                record.update({trial.key: case_verdict(result)})
            objection = record.objection(trial.key, case_verdict(result))
            outcomes.append(Outcome(str(trial), f"{score.verdict(result)} ({result.seconds} s)", objection))
            results.append(result)
            print(outcomes[-1], flush=True)
    print(json.dumps(score.summary(results)))
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(prog="npm run bench:cases --", description=__doc__)
    parser.add_argument("cases", nargs="*", help="sets or cases, by name or path; by default, all")
    parser.add_argument("--slice", action="store_true", help="the quick cases of bench/slice.toml, as CI runs them")
    parser.add_argument("--disguise", type=int, metavar="SEED", help="rename the imports and reformat the code")
    parser.add_argument("--reviewed", action="store_true", help="with a review by the answers in bench/answers")
    parser.add_argument("--record", action="store_true", help="record these verdicts, better or worse")
    parser.add_argument("--validate", action="store_true", help="check the cases themselves, not dgr-hook")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--junit", type=Path, help="also write the outcomes to this file")
    parser.add_argument("--python", type=os.path.abspath, default=sys.executable, help="has the cases' frameworks")
    parser.add_argument("--command", default=CHECKOUT, help="how to start dgr-hook; by default, this checkout")
    args = parser.parse_args()
    if args.slice and (args.cases or args.disguise is not None):
        parser.error("--slice names its own cases and disguises")
    if args.record and (args.validate or args.disguise is not None):
        parser.error("--record takes neither --validate nor --disguise")
    try:
        with tempfile.TemporaryDirectory() as work:
            outcomes = (validate if args.validate else judge)(trials_of(args), Path(work), args)
    except GateError as error:
        parser.error(str(error))
    if args.junit:
        write_junit(outcomes, args.junit)
    return conclude(outcomes)


if __name__ == "__main__":
    sys.exit(main())
