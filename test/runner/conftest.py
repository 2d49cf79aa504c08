"""One real runner for all of these tests, spoken to as the command speaks to it."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

RUNNER = Path(__file__).resolve().parents[2] / "runner"
PRELUDE = "import torch\nfrom torch import nn\n"


class Reply(dict):
    @property
    def run(self):
        assert "run" in self, self
        return self["run"]

    @property
    def classes(self):
        return {symbol["name"] for symbol in self.run["classes"]}

    @property
    def problems(self):
        return [
            t.get("failure") or t["skipped"]["reason"] for t in self.run["traces"] if "failure" in t or "skipped" in t
        ]

    def shapes(self, side):
        """Of the first call's inputs or outputs, once every trace has passed."""
        assert self.problems == []
        return [tensor["shape"] for tensor in self.run["traces"][1][side]]


class Project:
    def __init__(self, process, folder):
        self._process = process
        self.root, self.scratch = folder / "project", folder / "scratch"
        self.scratch.mkdir()
        self.paths = []

    def write(self, path, text=""):
        """Python that uses torch gets its imports, and so starts on line 3."""
        text = textwrap.dedent(text).lstrip("\n")
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(PRELUDE + text if path.endswith(".py") and "nn." in text else text)
        self.paths.append(path)

    def job(self, path, name=None, build=(), **settings):
        return {
            "root": str(self.root),
            "workTree": None,
            "scratch": str(self.scratch),
            "cache": None,
            "device": "cpu",
            "limits": {"seconds": 120, "memoryMb": 4096},
            "build": {"framework": "pytorch", "path": path, **({"name": name} if name else {}), **dict(build)},
            "calls": [],
            "search": True,
            "probe": False,
            "explain": False,
            "watch": {},
            "related": self.paths,
            **settings,
        }

    def trace(self, *arguments, **settings):
        job = self.job(*arguments, **settings)
        self._process.stdin.write(json.dumps({"version": 2, "id": 1, "job": job}) + "\n")
        self._process.stdin.flush()
        reply = Reply(json.loads(self._process.stdout.readline()))
        return self.trace(*arguments, **settings) if "again" in reply else reply


def _runner():
    command = [sys.executable, "-B", "-m", "dgr_runner"]
    with subprocess.Popen(command, cwd=RUNNER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        # Spawned workers are warmed only with what was asked for.
        print(json.dumps({"version": 2, "id": 0, "preload": "torch"}), file=process.stdin, flush=True)
        process.stdout.readline()
        yield process


zygote = pytest.fixture(_runner, scope="session", name="zygote")
own_zygote = pytest.fixture(_runner, scope="module", name="own_zygote")


@pytest.fixture
def start_runner():
    """Gives a project with a runner of its own, which has these variables and runs `before` as it starts."""
    with ExitStack() as processes:

        def start(folder, before="", **variables):
            command = [sys.executable, "-B", "-c", f"{before}\nimport dgr_runner.__main__"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen(command, cwd=RUNNER, env={**os.environ, **variables}, text=True, **pipes)
            return Project(processes.enter_context(process), folder)

        yield start


@pytest.fixture
def project(zygote, tmp_path):
    return Project(zygote, tmp_path)


@pytest.fixture
def own_project(own_zygote, tmp_path):
    """Its runner serves one file of tests."""
    return Project(own_zygote, tmp_path)
