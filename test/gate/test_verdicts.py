"""What counts as worse, and that the commands fail on it."""

import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from bench.gate.record import Record
from bench.gate.verdicts import case_marks, case_verdict, commit_marks, regressions
from bench.score import Result

BENCH = Path(__file__).parents[2] / "bench"

MISSED = Result("case", "bug", "category")
REPAIRED = replace(MISSED, alarms=1, blocked=True, localized=True, patched=True, repaired=True)
UNPATCHED = replace(REPAIRED, patched=False, repaired=False)
QUIET = Result("case", "clean", "category")
PASSED = replace(QUIET, passed=True)


@pytest.mark.parametrize(
    ("recorded", "now", "expected"),
    [
        (REPAIRED, replace(REPAIRED, seconds=99, alarms=2, passed=True), []),
        (MISSED, REPAIRED, []),
        (QUIET, PASSED, []),
        (replace(REPAIRED, repaired=False), UNPATCHED, []),
        (replace(MISSED, alarms=1), MISSED, ["lost detected"]),
        (REPAIRED, replace(REPAIRED, blocked=False), ["lost blocked"]),
        (UNPATCHED, replace(REPAIRED, localized=False), ["lost localized"]),
        (REPAIRED, UNPATCHED, ["lost repaired"]),
        (UNPATCHED, replace(UNPATCHED, patched=True), ["new wrong_patches"]),
        (MISSED, replace(MISSED, problem="no report"), ["new no_report"]),
        (PASSED, QUIET, ["lost clean_passed"]),
        (PASSED, replace(PASSED, alarms=1), ["new false_alarms"]),
        (PASSED, replace(PASSED, patched=True), ["new false_alarms"]),
    ],
)
def test_a_case_is_worse_by_any_one_figure(recorded, now, expected):
    assert regressions(case_marks(case_verdict(recorded)), case_marks(case_verdict(now))) == expected


@pytest.mark.parametrize(
    "best_first",
    [
        ["localized", "detected", "OTHER ALARM", "MISSED, UNCHECKED", "MISSED, PASSED"],
        ["passed", "unchecked", "FALSE ALARM"],
    ],
)
def test_a_commit_is_worse_further_down_its_ladder(best_first):
    for rank, recorded in enumerate(best_first):
        worse = [now for now in best_first if regressions(commit_marks(recorded), commit_marks(now))]
        assert worse == best_first[rank + 1 :]
        assert "new no_report" in regressions(commit_marks(recorded), commit_marks("NO REPORT"))


def test_recording_some_verdicts_keeps_the_others_and_an_unrecorded_one_fails(tmp_path):
    path = tmp_path / "verdicts.json"
    path.write_text(json.dumps({"version": 1, "verdicts": {"a": "passed", "b": "passed"}}))
    Record(path, commit_marks).update({"a": "unchecked"})
    record = Record(path, commit_marks)
    assert [record.objection(name, "unchecked") for name in "abc"] == [
        "",
        "lost clean_passed",
        "no verdict is recorded; add --record",
    ]


def test_the_command_names_the_case_that_got_worse(tmp_path):
    report = json.dumps({"findings": [], "models": [{"status": "passed"}]})
    finds_nothing = shlex.join([sys.executable, "-c", f"print({report!r})"])
    cases = ["api/add-early-stopping", "api/atrous-layer-with-own-keyword"]
    junit = tmp_path / "junit.xml"
    command = [sys.executable, BENCH / "gate_cases.py", *cases, "--command", finds_nothing, "--junit", junit]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.splitlines()[-2:] == [
        "FAILED: api/add-early-stopping: lost detected, lost blocked, lost localized, lost repaired",
        "1 passed, 1 failed",
    ]
    assert done.returncode == 1
    assert [junit.read_text().count(tag) for tag in ("<testcase", "<failure")] == [2, 1]
