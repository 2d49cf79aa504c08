"""Chooses the device. That the driver lists a GPU does not mean that this torch can use it, so one step is tried."""

from __future__ import annotations

import os
import signal
import sys

import torch

from dgr_runner import patches
from dgr_runner.declined import Declined, SpoiltByFork
from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Sign
from dgr_runner.protocol import Job

WORKS = "works"
LONGEST_TRIAL_SECONDS = 30


def choose_device(job: Job) -> tuple[str, str | None]:
    """The device, and why a GPU that is there was passed over. The process may still fork afterwards."""
    _hide_metal()
    wanted, fault = job["device"], None
    if wanted != "cpu":
        os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
        was_started = _was_started_before_fork()
        is_listed = torch.cuda.is_available()
        if was_started and (is_listed or wanted == "cuda"):
            raise SpoiltByFork
        fault = _fault_for_review(job["scratch"]) if is_listed else None
        if is_listed and not fault:
            return "cuda", None
    if wanted == "cuda":
        if fault and COMMON.shows(RuntimeError(fault), Sign.GPU_TAKEN):
            raise Declined("busy", f"every GPU is busy or full ({fault})")
        why = f"the one here cannot be used: {fault}" if fault else _why_no_gpu()
        raise Declined("refused", f"--device cuda needs a GPU, and {why}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or a script would choose the GPU by itself
    return "cpu", fault


def _hide_metal() -> None:
    """On macOS, even asking for Metal can abort a forked process."""
    if sys.platform == "darwin":
        for module in (getattr(torch.backends, "mps", None), getattr(torch, "mps", None)):
            if module:
                patches.replace(module, "is_available", lambda: False)


def _was_started_before_fork() -> bool:
    return bool(getattr(torch.cuda, "_is_in_bad_fork", bool)())


def _why_no_gpu() -> str:
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return "torch finds none" + ("" if visible is None else f" with CUDA_VISIBLE_DEVICES={visible}")


def _fault_for_review(scratch: str) -> str | None:
    """The first job decides for all, so that base and head run on the same device."""
    with open(os.path.join(scratch, "gpu-trial"), "a+", encoding="utf-8") as record:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if not (result := record.read()):
            record.write(result := _try_apart() or _try_each_gpu())
    return None if result == WORKS else result


def _try_apart() -> str:
    """Nothing where a child cannot tell: without NVML, counting the GPUs has already started CUDA here.

    The guards are not up yet, so the driver can still run the setuid helper that makes /dev/nvidia-uvm.
    """
    if sys.platform == "win32":
        return ""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            signal.alarm(LONGEST_TRIAL_SECONDS)
            os.write(writing, b"" if _was_started_before_fork() else _try_each_gpu().encode(errors="replace"))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, encoding="utf-8") as answer:
        result = answer.read()
    status = os.waitpid(pid, 0)[1]
    return f"a first step on it hung or crashed (signal {os.WTERMSIG(status)})" if os.WIFSIGNALED(status) else result


def _try_each_gpu() -> str:
    fault = "torch finds none"
    for index in range(torch.cuda.device_count()):
        try:
            _step_on(f"cuda:{index}")
        except Exception as error:
            fault = str(error).strip().partition("\n")[0] or type(error).__name__
        else:
            return WORKS
    return fault


def _step_on(device: str) -> None:
    """Needs torch's own kernels, cuDNN and cuBLAS. Autograd is left out: its threads would not survive a fork."""
    images, kernel = torch.ones(2, 2, 4, 4, device=device), torch.ones(2, 2, 3, 3, device=device)
    features = torch.nn.functional.conv2d(images, kernel).flatten(1)
    (features @ features.T).sum().item()
