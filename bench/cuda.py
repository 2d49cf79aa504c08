#!/usr/bin/env python3
"""Checks the CUDA path on a real GPU, and times it against the CPU. It needs only Python and torch:

    python bench/cuda.py

Exit 0 if every check passes, 1 if one fails, 2 without a GPU.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

RUNNER = Path(__file__).resolve().parents[1] / "runner"
FORWARD_LINE = 11
MODEL = """import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(*(nn.Linear({width}, {width}) for _ in range({depth})))

    def forward(self, x):
        return {forward}  # trained under torch.autocast("cuda")
"""
OCCUPY = """import sys, torch
held = torch.empty(torch.cuda.mem_get_info()[0] - (700 << 20), dtype=torch.uint8, device="cuda")
print(flush=True)
sys.stdin.read()
"""

Reply = dict[str, Any]


class Runner:
    def __init__(self, folder: Path, **environment: str) -> None:
        self._folder = folder
        self._process = subprocess.Popen(
            [sys.executable, "-B", "-m", "dgr_runner"],
            cwd=RUNNER,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def trace(self, forward: str = "self.body(x)", width: int = 16, depth: int = 1, device: str = "cuda") -> Reply:
        root = Path(tempfile.mkdtemp(dir=self._folder))
        (root / "net.py").write_text(MODEL.format(forward=forward, width=width, depth=depth))
        job = {
            **{"root": str(root), "workTree": None, "scratch": tempfile.mkdtemp(dir=self._folder), "cache": None},
            **{"device": device, "limits": {"seconds": 120, "memoryMb": 4096}, "watch": {}, "related": []},
            **{"build": {"framework": "pytorch", "path": "net.py", "name": "Net"}, "calls": []},
            **{"search": True, "probe": True, "explain": False},
        }
        assert self._process.stdin and self._process.stdout
        reply: Reply = {"again": True}
        while "again" in reply:
            print(json.dumps({"version": 2, "id": 1, "job": job}), file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline())
        return reply

    def close(self) -> None:
        self._process.communicate()


def call_in(reply: Reply) -> Reply:
    assert "run" in reply, reply
    call: Reply = reply["run"]["traces"][1]
    return call


def rules_in(reply: Reply) -> list[str]:
    return [observation["rule"] for observation in call_in(reply)["probed"]["observations"]]


def a_large_model_runs_at_its_real_size(runner: Runner, folder: Path) -> None:
    reply = runner.trace(width=4096, depth=8)
    profile = call_in(reply)["probed"]["profile"]
    assert reply["run"]["device"] == call_in(reply)["outputs"][0]["device"] == "cuda"
    assert profile["peakBytes"] >= 8 * profile["parameters"], profile["peakBytes"]  # weights and their gradients
    assert rules_in(reply) == []


def an_operation_that_only_cuda_has_runs(runner: Runner, folder: Path) -> None:
    assert "failure" not in call_in(runner.trace("x.record_stream(torch.cuda.current_stream()) or self.body(x)"))


def an_overflow_under_autocast_is_seen(runner: Runner, folder: Path) -> None:
    assert rules_in(runner.trace("self.body(x).masked_fill(x > 2, -1e9)")) == ["autocast-failure"]


def a_tensor_left_on_the_cpu_is_seen(runner: Runner, folder: Path) -> None:
    assert rules_in(runner.trace("self.body(x) + torch.ones(16)")) == ["tensor-left-on-cpu"]


def a_device_side_assert_has_its_line_and_spares_the_next_model(runner: Runner, folder: Path) -> None:
    failure = call_in(runner.trace("self.body(x).gather(1, (x + 99).long())"))["failure"]
    assert failure["frames"][-1] == {"path": "net.py", "line": FORWARD_LINE}, failure
    assert "failure" not in call_in(runner.trace())


def running_out_of_memory_has_its_line_and_spares_the_next_model(runner: Runner, folder: Path) -> None:
    reply = runner.trace("self.body(x) + x.new_zeros(1 << 42).sum()")
    assert f"net.py:{FORWARD_LINE}" in str(reply.get("stopped") or reply.get("busy")), reply
    assert "failure" not in call_in(runner.trace())


def a_full_gpu_is_not_the_models_fault(runner: Runner, folder: Path) -> None:
    first = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OCCUPY], env={**os.environ, **first}, **pipes) as occupant:
        assert occupant.stdout and occupant.stdout.readline(), "the GPU could not be filled"
        crowded = Runner(folder, **first)
        reply = crowded.trace()
        crowded.close()
    assert "busy" in reply, reply


def hidden_gpus_stay_hidden(runner: Runner, folder: Path) -> None:
    blind = Runner(folder, CUDA_VISIBLE_DEVICES="")
    replies = blind.trace(device="auto"), blind.trace()
    blind.close()
    assert replies[0]["run"]["device"] == "cpu" and "refused" in replies[1], replies


CHECKS: list[Callable[[Runner, Path], None]] = [
    a_large_model_runs_at_its_real_size,
    an_operation_that_only_cuda_has_runs,
    an_overflow_under_autocast_is_seen,
    a_tensor_left_on_the_cpu_is_seen,
    a_device_side_assert_has_its_line_and_spares_the_next_model,
    running_out_of_memory_has_its_line_and_spares_the_next_model,
    a_full_gpu_is_not_the_models_fault,
    hidden_gpus_stay_hidden,
]


def benchmark(runner: Runner) -> None:
    for width, depth in ((256, 4), (1024, 12), (4096, 16)):
        seconds = {}
        for device in ("cpu", "cuda"):
            started = time.monotonic()
            call_in(runner.trace(width=width, depth=depth, device=device))
            seconds[device] = time.monotonic() - started
        ratio = seconds["cuda"] / seconds["cpu"]
        print(f"{depth * width * width / 1e6:6.1f}M weights: {seconds['cuda']:.2f} s, {ratio:.1f} times --device cpu")


def main() -> int:
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder))
        try:
            if refusal := runner.trace().get("refused"):
                print(f"nothing was checked: {refusal}", file=sys.stderr)
                return 2
            for check in CHECKS:
                try:
                    check(runner, Path(folder))
                    print(f"passed: {check.__name__.replace('_', ' ')}")
                except (AssertionError, KeyError) as error:
                    failed += 1
                    print(f"FAILED: {check.__name__.replace('_', ' ')}: {error!r:.600}")
            benchmark(runner)
        finally:
            runner.close()
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
