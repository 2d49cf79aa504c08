"""A traced run, written out as a witness, fails with the slip and passes without it."""

import pytest
from law_twins import TWINS

HARNESS = {"harness": {"path": "net.py", "name": "make"}}
ONE_OF_EACH_KIND = (
    "running mean",
    "convolution",
    "returned state",
    "optional mask",
    "chunks",
    "positions",
    "time step",
)


def status_of(project, proposal):
    witness = {"path": "dgr-witness.py", "text": proposal["text"], "test": proposal["test"]}
    reply = project.trace("dgr-witness.py", executions=[{"witness": witness, "seed": 0, "seconds": 60, "repeats": []}])
    (project.scratch / "outcomes").unlink()  # the next job starts with an empty folder
    [[outcome]] = reply["outcomes"]
    return outcome["status"], outcome.get("message", "")


def retold(project, **retelling):
    reply = project.trace("net.py", "Net", retelling={"training": True, **retelling})
    return reply["solved"]["proposals"][0]


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_a_broken_law_becomes_a_test(project, name):
    twin = next(twin for twin in TWINS if twin.name == name and twin.slip)
    project.write("net.py", twin.source(is_broken=True))
    trace = project.trace("net.py", "Net", HARNESS, probe=True).run["traces"][1]
    varied = next(each["varied"] for each in trace["probed"]["observations"] if each["rule"] == twin.rule)
    names = [name for name in twin.takes.split(", ") if name.isidentifier()]
    inputs = {name: {"shape": seen["shape"], "dtype": seen["dtype"]} for name, seen in zip(names, trace["inputs"])}
    proposal = retold(project, inputs=inputs, law={"name": twin.rule, "varied": varied})
    assert status_of(project, proposal)[0] == "assertion"
    project.write("net.py", twin.source())
    assert status_of(project, proposal) == ("passed", "")
