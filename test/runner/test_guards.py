"""What ordinary project code does at import or in training must leave no mark."""

import socket

import pytest

from dgr_runner.sandbox.system.policy import Policy
from dgr_runner.sandbox.system.seatbelt import profile_of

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


SAME_STEPS_INSIDE_AND_OUTSIDE = """
import os, pathlib, random, shutil, tempfile

def view(top):
    return sorted((str(each.relative_to(top)), each.is_file() and each.read_text()) for each in top.rglob("*"))

STEPS = [
    lambda a, b: a.write_text(b.name), lambda a, b: open(a, "a").write("more"), lambda a, b: open(a, "x").close(),
    lambda a, b: open(a, "r+").write("!"), lambda a, b: a.touch(), lambda a, b: os.remove(a), lambda a, b: a.mkdir(),
    lambda a, b: os.makedirs(a, exist_ok=True), lambda a, b: a.rmdir(), lambda a, b: shutil.rmtree(a),
    lambda a, b: a.is_file() and bool(a.replace(b)), lambda a, b: bool(shutil.copy2(a, b)), lambda a, b: a.exists(),
    lambda a, b: sorted(os.listdir(a)), lambda a, b: os.remove(tempfile.mkstemp(dir=a)[1]),
]

def outcome(step, top, names):
    try:
        return step(*(top / name for name in names)), view(top)
    except OSError:
        return "fails", view(top)

def compare(outside):
    for real in sorted(pathlib.Path(outside).iterdir()):
        tops, chance = [real, pathlib.Path(shutil.copytree(real, real.name))], random.Random(real.name)
        for _ in range(12):
            step, names = chance.choice(STEPS), chance.sample(["a", "b", "d", "d/a", "d/e", "d/e/a"], 2)
            outer, inner = (outcome(step, top, names) for top in tops)
            print(outer == inner or (real.name, STEPS.index(step), names, outer, inner), file=open("agreed", "a"))
"""


def test_a_folder_outside_behaves_like_one_of_the_runs_own_and_stays_as_it_was(project, tmp_path):
    outside = tmp_path / "outside"
    for seed in range(60):
        (outside / f"{seed}/d/e").mkdir(parents=True)
        for name in ("a", "d/a", "d/e/a"):
            (outside / str(seed) / name).write_text(name)
    before = contents(outside)
    project.write(
        "net.py", SAME_STEPS_INSIDE_AND_OUTSIDE + net_that(f"os.path.isdir('0') or compare({str(outside)!r})")
    )
    reply = project.trace("net.py", "Net")
    assert contents(outside) == before
    assert reply.problems == []
    assert (project.root / "agreed").read_text().splitlines() == ["True"] * 720


def test_a_script_loads_the_checkpoint_that_it_saved(project):
    script = """
torch.save({"model": Net().state_dict(), "width": Net().fc.weight.shape[1]}, "net.pt")
saved, net = torch.load("net.pt"), Net()
net.load_state_dict(saved["model"])
net(torch.rand(4, saved["width"]))
"""
    project.write("train.py", NET + script)
    project.write("net.pt", "an older one")
    reply = project.trace("train.py", explain=True)
    assert reply.problems == []
    assert reply.run["traces"][0]["inputs"][0]["shape"] == [4, 7]


def test_the_profile_for_macos_quotes_its_paths():
    profile = profile_of(Policy(['/tmp/a "b") (allow default'], ["/dev/null"]))
    assert profile.endswith(r'(allow file-write* (subpath "/tmp/a \"b\") (allow default"))')


@pytest.mark.parametrize("arguments", ["'w'", "'w+b'", "'wb', 0"])
def test_a_file_outside_keeps_its_own_name(project, arguments):
    project.write("net.py", net_that(f"assert open('../weights.partial', {arguments}).name == '../weights.partial'"))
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
