"""Machines with a GPU, as far as the CUDA build of torch shows them without one."""

import os
import sys

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from dgr_runner import patches
from dgr_runner.adapters.pytorch import gpu_trial
from dgr_runner.declined import Declined
from dgr_runner.errors.machine import decline_if_machine_failed

NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(7, 2)

    def forward(self, x):
        {}
        return self.fc(x)
"""


@pytest.fixture
def listed_gpu(monkeypatch):
    """The driver's manager lists one GPU, and torch's real attempt to start it fails."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


def test_a_gpu_that_does_not_start_leaves_the_cpu_or_is_refused_in_the_drivers_words(listed_gpu, tmp_path):
    device, fault = gpu_trial.choose_device({"device": "auto", "scratch": str(tmp_path)})
    assert device == "cpu"
    assert "NVIDIA driver" in fault or "No CUDA GPUs" in fault
    with pytest.raises(Declined) as declined:
        gpu_trial.choose_device({"device": "cuda", "scratch": str(tmp_path)})
    assert declined.value.reply["refused"].endswith(fault)


def test_the_trial_step_runs_on_a_fake_gpu():
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    with FakeTensorMode(shape_env=ShapeEnv()):
        gpu_trial._step_on("cuda:0")
    with pytest.raises(RuntimeError):
        gpu_trial._step_on("cuda:99")


def test_workers_are_spawned_once_cuda_was_started_before_the_fork(start_runner, tmp_path):
    # What importing transformers does beside flash-attn, on a machine whose driver lists a GPU.
    spoil = "import torch; torch._C._cuda_getDeviceCount(); torch.cuda.device_count = lambda: 1"
    project = start_runner(tmp_path, before=spoil, DGR_WORKERS="fork")
    project.write("net.py", NET.format("assert not torch.cuda._is_in_bad_fork()"))
    reply = project.trace("net.py", "Net", device="auto")
    assert (reply.problems, reply.classes) == ([], {"Net"})


def test_torch_neither_starts_cuda_to_look_for_it_nor_compiles_its_own_operations(project):
    asked = "assert torch.cuda._nvml_based_avail() and torch._native.common_utils.check_native_jit_disabled()"
    project.write("net.py", NET.format(asked))
    assert project.trace("net.py", "Net").problems == []


def test_a_triton_kernel_compiles_under_the_guards_and_other_programs_stay_refused(project):
    kernel = """
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget

@triton.jit
def fill(out):
    tl.store(out, 1.0)

def build():
    return triton.compile(triton.compiler.ASTSource(fill, {"out": "*fp32"}), GPUTarget("cuda", 80, 32))
"""
    project.write("net.py", kernel + NET.format("assert build().asm['cubin']"))
    assert project.trace("net.py", "Net").problems == []
    assert list(project.scratch.glob("triton/*/fill.cubin"))
    project.write("other.py", NET.format("import subprocess; subprocess.run(['true'])"))
    assert project.trace("other.py", "Net").problems == ["it starts another program"]


@pytest.mark.parametrize(
    "message",
    [
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED",
        "CUDA error: no kernel image is available for execution on the device\nCompile with `TORCH_USE_CUDA_DSA`",
    ],
)
def test_a_fault_of_the_machine_ends_the_job_without_a_trace(project, message):
    project.write("net.py", NET.format(f"raise RuntimeError({message!r})"))
    assert project.trace("net.py", "Net")["busy"] == "the machine failed: " + message.split("\n")[0]


def test_a_wrong_argument_to_a_gpus_library_is_still_the_codes_fault():
    assert decline_if_machine_failed(RuntimeError("cuDNN error: CUDNN_STATUS_BAD_PARAM")) is None


def test_metal_is_hidden_on_macos(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", os.environ.get("CUDA_VISIBLE_DEVICES", ""))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    try:
        gpu_trial.choose_device({"device": "cpu"})
        assert not torch.backends.mps.is_available()
    finally:
        patches.undo()


@pytest.mark.parametrize("statement", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_a_breakpoint_is_named_unless_it_is_behind_a_condition(project, statement):
    project.write("net.py", NET.format(statement))
    failure = project.trace("net.py", "Net").problems[0]
    assert (failure["type"], failure["frames"][-1]["line"]) == ("Breakpoint", 9)
    project.write("kept.py", NET.format(f"if x.numel(): {statement}"))
    assert project.trace("kept.py", "Net").problems == []
