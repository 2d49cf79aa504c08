"""What ordinary project code does at import or in training must leave no mark."""

import socket

import pytest

NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(7, 2)

    def forward(self, x):
        return self.fc(x)
"""


def net_that(statements):
    return NET.replace("        return", f"        {statements}\n        return")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_nothing_in_the_project_changes(project):
    project.write("old.log", "kept")
    script = """
import os, pathlib
os.makedirs("runs/1")
open("old.log", "w").write("lost")
pathlib.Path("new.log").write_text("new")
torch.save(Net().state_dict(), "net.pt")
os.remove("old.log")
"""
    project.write("train.py", NET + script)
    before = contents(project.root)
    assert project.trace("train.py").classes == {"Net"}
    assert contents(project.root) == before


@pytest.mark.parametrize("arguments", ["'w'", "'w+b'", "'wb', 0"])
def test_a_discarded_file_keeps_its_own_name(project, arguments):
    project.write("net.py", net_that(f"assert open('weights.partial', {arguments}).name == 'weights.partial'"))
    assert project.trace("net.py", "Net").problems == []


def test_a_device_may_be_written_to_but_not_removed(project):
    # Only the audit event is raised, so that a broken guard costs the machine nothing.
    project.write("writes.py", net_that("import os; os.write(os.open(os.devnull, os.O_WRONLY), b'log')"))
    project.write("removes.py", net_that("import os, sys; sys.audit('os.remove', os.devnull, -1)"))
    assert project.trace("writes.py", "Net").problems == []
    assert project.trace("removes.py", "Net").problems == ["it changes /dev/null"]


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening.getsockname()[1]
        with pytest.raises(BlockingIOError):
            listening.accept()


def test_a_download_reaches_no_server(project, server):
    download = f"import urllib.request; urllib.request.urlopen('http://127.0.0.1:{server}/weights')"
    project.write("at_import.py", download + NET)
    project.write("in_model.py", net_that(download))
    assert project.trace("at_import.py", "Net").problems == []
    assert "uses the network" in project.trace("in_model.py", "Net").problems[0]


def test_a_distributed_script_runs_as_one_process(project, server):
    script = f"""
def work(rank):
    torch.distributed.init_process_group("gloo", "tcp://127.0.0.1:{server}", rank=rank, world_size=2)
    net = nn.parallel.DistributedDataParallel(Net())
    net(torch.rand(4, 7)).sum().backward()

if __name__ == "__main__":
    torch.multiprocessing.spawn(work, nprocs=2)
"""
    project.write("train.py", NET + script)
    assert project.trace("train.py").shapes("outputs") == [[3, 2]]


@pytest.mark.parametrize(
    "statements",
    [
        "import subprocess; subprocess.run(['true'])",
        "import multiprocessing; multiprocessing.get_context('spawn').Process(target=int).start()",
    ],
)
def test_no_other_program_starts(project, statements):
    project.write("net.py", net_that(statements))
    assert project.trace("net.py", "Net").problems == ["it starts another program"]


def test_a_file_that_trains_at_import_gives_up_its_model(project):
    script = """
net = Net()
while True:
    net(torch.rand(4, 7)).sum().backward()
"""
    project.write("train.py", NET + script)
    assert project.trace("train.py", "Net").shapes("outputs") == [[3, 2]]
    assert project.trace("train.py").shapes("outputs") == [[3, 2]]


@pytest.mark.parametrize(
    ("statements", "limits", "reason"),
    [
        ("import time; time.sleep(600)", {"seconds": 1}, "it passed the time limit of 1 s"),
        ("import os; os._exit(3)", {}, "it ended its process (exit status 3)"),
        ("import os; os.abort()", {}, "it crashed its process (SIGABRT)"),
        (
            "import time; self.held = b'x' * (900 << 20); time.sleep(600)",
            {"memoryMb": 800},
            "it passed the memory limit of 800 MB",
        ),
    ],
)
def test_a_job_past_a_limit_is_stopped_and_the_next_one_runs(project, statements, limits, reason):
    project.write("bad.py", net_that(statements))
    project.write("good.py", NET)
    assert project.trace("bad.py", "Net", limits={"seconds": 120, "memoryMb": 4096, **limits})["stopped"] == reason
    assert project.trace("good.py", "Net").problems == []


def test_a_model_that_exits_is_skipped(project):
    project.write("net.py", net_that("raise SystemExit(2)"))
    assert project.trace("net.py", "Net").problems == ["it exits (2)"]
