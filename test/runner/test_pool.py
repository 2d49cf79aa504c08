"""The runner without `fork`. `DGR_WORKERS=spawn pytest test/runner` runs all its other tests that way too."""

NET = """
import os, signal, time

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(7, 2)

    def forward(self, x):
        {}
        return self.fc(x)
"""


def test_each_job_gets_a_fresh_worker_within_its_limits(start_runner, tmp_path):
    project = start_runner(tmp_path, before="import os; del os.fork")

    def trace(statement, **settings):
        project.write("net.py", NET.format(statement))
        return project.trace("net.py", "Net", **settings)

    assert trace("torch.marked = True", related=["net.py"] * 20_000).shapes("outputs")[0][-1] == 2
    assert trace("assert not hasattr(torch, 'marked')").problems == []
    assert trace("signal.raise_signal(signal.SIGSEGV)")["stopped"] == "it crashed its process (SIGSEGV)"
    assert trace("time.sleep(60)", limits={"seconds": 1, "memoryMb": 4096})["stopped"].endswith("time limit of 1 s")
