"""Each law on its twins. What base and head together amount to is tested in test/training."""

import pytest
from law_twins import TWINS


def probed(project, twin, is_broken=False):
    project.write("net.py", twin.source(is_broken))
    reply = project.trace("net.py", "Net", {"harness": {"path": "net.py", "name": "make"}}, probe=True)
    assert reply.problems == []
    found = reply.run["traces"][1]["probed"]
    assert found["unfinished"] == []
    return found


def label(twin):
    return f"{twin.rule}, {twin.name}"


@pytest.mark.parametrize("twin", [twin for twin in TWINS if twin.slip], ids=label)
def test_a_slip_breaks_a_law_that_held(project, twin):
    before, after = probed(project, twin), probed(project, twin, is_broken=True)
    known = {found["subject"] for found in before["observations"] if found["rule"] == twin.rule}
    new = [found for found in after["observations"] if found["rule"] == twin.rule and found["subject"] not in known]
    assert any(found.get("requires") in (None, *before["sound"]) and found["sites"] for found in new)
    assert not any(found["alone"] for found in before["observations"])


@pytest.mark.parametrize("twin", [twin for twin in TWINS if not twin.slip], ids=label)
def test_a_law_that_is_broken_on_purpose_is_seen_and_does_not_count_alone(project, twin):
    found = probed(project, twin)
    seen = [each for each in [*found["observations"], *found["excused"]] if each["rule"] == twin.rule]
    assert seen
    assert not any(each.get("alone") or each.get("claimed") for each in seen)


def test_a_comment_or_a_name_excuses_nothing(project):
    twin = next(twin for twin in TWINS if twin.name == "gate")
    twin = type(twin)(**{**vars(twin), "forward": f"# on purpose: a contrastive paragraph graph\n{twin.forward}"})
    assert "batch-mixing" in [found["rule"] for found in probed(project, twin, is_broken=True)["observations"]]
