"""The laws on the call of a use. What a review makes of them is tested in test/propose."""

import pytest
from call_twins import TWINS


@pytest.fixture
def project(own_project):
    """A runner keeps the libraries that its jobs import, and the other tests expect only torch."""
    return own_project


def execute(project, twin, is_edited, witness, **more):
    project.write("net.py", twin.text(is_edited))
    executions = [{"witness": witness, "seed": 0, "seconds": 60, "repeats": [], **more}]
    settings = {"executions": executions, "isLenient": True, "watch": {"net.py": []}}
    (outcomes,) = project.trace(witness["path"], build={"framework": twin.framework}, **settings)["outcomes"]
    return outcomes[-1]  # the jobs share their scratch folder, and so their log


@pytest.mark.parametrize("twin", TWINS, ids=lambda twin: f"{twin.framework}, {twin.name}")
def test_only_a_slip_breaks_a_law_and_its_witness_shows_that(project, twin):
    before, after = (execute(project, twin, side, twin.witness(), laws="it")["probed"] for side in (False, True))
    assert before["unfinished"] == after["unfinished"] == []
    broken = [found for found in after["observations"] if found["requires"] in before["sound"]]
    assert [found["rule"] for found in broken[:1]] == [twin.rule] * bool(twin.rule)
    for witness in [{**twin.witness(), "text": found["witness"]} for found in broken[:1]]:
        assert [execute(project, twin, side, witness)["status"] for side in (False, True)] == ["passed", "assertion"]
