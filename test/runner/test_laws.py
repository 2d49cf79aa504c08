"""Each law on its twins. What base and head together amount to is tested in test/training."""

import re

import pytest
from law_twins import TWINS, renamed


def probed(project, twin, is_broken=False, spelled=str):
    project.write("net.py", spelled(twin.source(is_broken)))
    reply = project.trace("net.py", "Net", {"harness": {"path": "net.py", "name": "make"}}, probe=True)
    assert reply.problems == []
    found = reply.run["traces"][1]["probed"]
    assert found["unfinished"] == []
    return found


def label(twin):
    return f"{twin.rule}, {twin.name}"


def verdicts(before, after):
    """The rule of each finding, and whether it would count in new code too."""
    known = {(found["rule"], found["subject"]) for found in before["observations"]}
    new = [found for found in after["observations"] if (found["rule"], found["subject"]) not in known]
    held = [found for found in new if found.get("requires") in (None, *before["sound"]) and found["sites"]]
    return sorted((found["rule"], found["alone"]) for found in held)


@pytest.mark.parametrize("twin", [twin for twin in TWINS if twin.slip], ids=label)
def test_a_slip_breaks_a_law_that_held_whatever_the_names(project, twin):
    plain, other = ([probed(project, twin, broken, spelled) for broken in (False, True)] for spelled in (str, renamed))
    assert twin.rule in dict(verdicts(*plain))
    assert verdicts(*other) == verdicts(*plain)
    assert not any(found["alone"] for found in [*plain[0]["observations"], *other[0]["observations"]])


def test_renaming_leaves_no_name_that_tells_a_role():
    words = set(re.findall(r"self\.\w+|\w+", "\n".join(renamed(twin.source()) for twin in TWINS)))
    assert not words & {"mask", "lengths", "cache", "cached", "state", "positions", "self.window", "self.fused", "x"}


@pytest.mark.parametrize("spelled", [str, renamed], ids=["as written", "renamed"])
@pytest.mark.parametrize("twin", [twin for twin in TWINS if not twin.slip], ids=label)
def test_a_law_that_is_broken_on_purpose_is_seen_and_does_not_count_alone(project, twin, spelled):
    found = probed(project, twin, spelled=spelled)
    seen = [each for each in [*found["observations"], *found["excused"]] if each["rule"] == twin.rule]
    assert seen
    assert not any(each.get("alone") or each.get("claimed") for each in seen)


def test_a_comment_or_a_name_excuses_nothing(project):
    twin = next(twin for twin in TWINS if twin.name == "gate")
    twin = type(twin)(**{**vars(twin), "forward": f"# on purpose: a contrastive paragraph graph\n{twin.forward}"})
    assert "batch-mixing" in [found["rule"] for found in probed(project, twin, is_broken=True)["observations"]]
