"""One forked job, as the zygote sees it."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from typing import Callable, NoReturn, cast

from dgr_runner.declined import Declined, SpoiltByFork
from dgr_runner.jobs import run_job
from dgr_runner.protocol import Answer, Job, Request, Run
from dgr_runner.server.leftovers import RUNNER
from dgr_runner.server.preload import FORK_SAFE, Preloader
from dgr_runner.server.reads import Reads

LARGEST_REPLY = 64 << 20
PR_SET_PDEATHSIG = 1
Work = Callable[[Job, Callable[[str], None]], Run]


class JobAnswer(Answer, total=False):
    preload: str  # the job asks to start again once the zygote has imported this module


class Child:
    def __init__(self, request: Request, preloader: Preloader, private: list[int], run: Work = run_job) -> None:
        self.request = request
        self.job: Job = request["job"]
        self.deadline = time.monotonic() + self.job["limits"]["seconds"]
        self.inherited_megabytes = 0.0
        self._received = bytearray()
        self.pipe, writing = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.pid = os.fork()
        if self.pid == 0:
            for descriptor in [*private, self.pipe]:
                os.close(descriptor)
            _work(self.job, preloader, writing, run)
        os.close(writing)

    def receive(self) -> JobAnswer | None:
        """Reads what has arrived; the reply, once there is one."""
        chunk = os.read(self.pipe, 1 << 20)
        self._received += chunk
        if len(self._received) > LARGEST_REPLY:
            return self.stop("its trace is too large to report")
        if chunk and not chunk.endswith(b"\n"):
            return None
        status = self.end()
        with contextlib.suppress(ValueError):
            reply = json.loads(self._received)
            if isinstance(reply, dict):
                return cast(JobAnswer, reply)
        if os.WIFSIGNALED(status):
            return {"stopped": f"it crashed its process ({signal.Signals(os.WTERMSIG(status)).name})"}
        return {"stopped": f"it ended its process (exit status {os.WEXITSTATUS(status)})"}

    def enforce_limits(self) -> JobAnswer | None:
        limits = self.job["limits"]
        if time.monotonic() > self.deadline:
            return self.stop(f"it passed the time limit of {limits['seconds']:g} s")
        if resident_megabytes(self.pid) - self.inherited_megabytes > limits["memoryMb"]:
            return self.stop(f"it passed the memory limit of {limits['memoryMb']} MB")
        return None

    def stop(self, reason: str) -> JobAnswer:
        self.end()
        return {"stopped": reason}

    def end(self) -> int:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(self.pid, signal.SIGKILL)
        os.close(self.pipe)
        return os.waitpid(self.pid, 0)[1]


def _work(job: Job, preloader: Preloader, pipe: int, run: Work) -> NoReturn:
    def answer(reply: Answer) -> NoReturn:
        with os.fdopen(pipe, "wb") as stream:
            stream.write(json.dumps(reply, separators=(",", ":"), allow_nan=False).encode() + b"\n")
        os._exit(0)

    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if not os.environ.get("DGR_DEBUG"):
            os.dup2(1, 2)
        reads = Reads(job) if job.get("cacheable") else None
        result = run(job, preloader.in_job(lambda module: answer(JobAnswer(preload=module))))
        answer({"run": result, "selfContained": bool(reads and reads.stayed_inside())})
    except SpoiltByFork:
        _start_afresh(job, pipe)
    except Declined as declined:
        answer(declined.reply)
    except BaseException:
        answer({"fault": traceback.format_exc()})
    finally:
        os._exit(1)


def _start_afresh(job: Job, pipe: int) -> NoReturn:
    """The process keeps its number, and so its limits, but nothing of the zygote's."""
    with tempfile.TemporaryFile("w+", dir=job["scratch"]) as handed:
        json.dump(job, handed)
        handed.seek(0)
        for descriptor in (handed.fileno(), pipe):
            os.set_inheritable(descriptor, True)
        start = f"import sys; sys.path[0] = sys.argv[1]; import {__name__} as it; it.resume({handed.fileno()}, {pipe})"
        os.execv(sys.executable, [sys.executable, "-B", "-c", start, os.path.dirname(RUNNER)])


def resume(handed: int, pipe: int) -> NoReturn:
    preloader = Preloader()
    for module in FORK_SAFE:
        preloader.pass_over(module)
    with os.fdopen(handed) as stream:
        job = json.load(stream)
    _work(job, preloader, pipe, run_job)


def resident_megabytes(pid: int) -> float:
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/statm", encoding="ascii") as status:
                return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 2**10
    except (OSError, ValueError, subprocess.CalledProcessError):
        return 0
