"""The guards in front of a line, and the values that should get past them."""

import ast

import pytest

from dgr_runner.exploring.guards import guards_of, switches_read
from dgr_runner.exploring.kinds import other_values


def aimed(condition, name, value, setting="pass"):
    source = f"class A:\n def __init__(self):\n  {setting}\n def run(self):\n  if {condition}:\n   here()"
    owner = ast.parse(source).body[0]
    guards = guards_of(owner, owner, {6}, is_switched=True, is_near=True)
    assert name in guards.words
    return [each.value for each in other_values(name, value, guards) if each.aim != "blind"]


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        ("self.k", False, [True]),
        ("self.k", 0, [2]),
        ("self.k > 0", 0.0, [0.1]),
        ("self.k > 3", 2, [4]),
        ("3 < self.k", 2, [4]),
        ("self.k == 2", 1, [2]),
        ("self.k <= 4", 8, [4]),
        ("self.k != self.heads", 8, [4]),
        ("self.k in ('a', 'b')", "a", ["b"]),
        ("self.k.startswith('rms')", "layer", ["rms"]),
        ("self.k == 'mean'", None, ["mean"]),
        ("self.k.shape[0] > 3", 64, []),
    ],
)
def test_a_value_is_aimed_at_the_other_side_of_its_condition(condition, value, expected):
    assert aimed(condition, "k", value) == expected


def test_a_guard_is_followed_to_the_argument_that_sets_it():
    assert aimed("self.rate > 1", "stride", 1, "self.rate = stride") == [2]
    assert aimed("self.gate is not None", "gated", False, "self.gate = Linear(bias=bias) if gated else None") == [True]


@pytest.mark.parametrize("condition", ["self.heads != self.shared", "self.shared < self.heads"])
def test_of_two_counts_the_divisor_is_halved(condition):
    halves = [aimed(condition, name, 4, "self.groups = self.heads // self.shared") for name in ("heads", "shared")]
    assert halves == [[], [2]]


def test_the_cases_of_a_match_are_its_options():
    function = ast.parse("def f(mode):\n match mode:\n  case 'sum':\n   a()\n  case 'max':\n   b()").body[0]
    guards = guards_of(function, function, {6}, is_switched=False)
    assert [each.value for each in other_values("mode", "sum", guards) if each.aim == "offered"] == ["max"]


def test_a_line_that_runs_either_way_names_the_switch_that_it_reads():
    module = ast.parse("factor = 2 if halved else 1\nif other: pass\nwidth = 64 // factor")
    assert switches_read(module, {3}) == ["halved"]
