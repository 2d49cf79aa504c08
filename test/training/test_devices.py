"""The parts of the CUDA path that need no GPU. bench/cuda.py checks the rest."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from dgr_runner.adapters.pytorch import devices
from dgr_runner.adapters.pytorch.devices import LEAST_FREE_BYTES, GpuPlacement, check_indices, first_with_room


def test_jobs_start_at_different_gpus_and_pass_over_full_or_locked_ones():
    def free_bytes(index):
        if index == 1:
            raise RuntimeError("CUDA-capable device(s) is/are busy or unavailable")
        return 0 if index == 2 else LEAST_FREE_BYTES

    assert [first_with_room(4, start, free_bytes) for start in range(4)] == [0, 3, 3, 3]
    assert first_with_room(2, 0, lambda _: 0) is None


def test_an_index_out_of_range_is_caught_before_it_reaches_the_device():
    scores = torch.zeros(2, 3)
    check_indices("cross_entropy", (), {}, [scores, torch.tensor([2, -100])])
    with pytest.raises(IndexError, match="Target 3 is out of bounds"):
        check_indices("cross_entropy", (), {}, [scores, torch.tensor([0, 3])])
    with pytest.raises(IndexError, match="index out of range"):
        check_indices("embedding", (), {}, [torch.tensor([2]), scores])


def on_gpu(tensor):
    """Stands for `.cuda()`: a copy, unless it is there already."""
    if vars(tensor).get("is_there"):
        return tensor
    copy = tensor.clone()
    copy.is_there = True
    return copy


@pytest.fixture
def run_mixed(monkeypatch):
    """Runs an operation that refuses operands in two places, in torch's words."""
    monkeypatch.setattr(devices, "_on_gpu", on_gpu)
    placement = GpuPlacement(SimpleNamespace(job={"limits": {}}, building=0))

    def run(function, *args, **kwargs):
        def refusing(*args, **kwargs):
            if not all(vars(each).get("is_there") for each in [*args, *kwargs.values()] if torch.is_tensor(each)):
                raise RuntimeError("Expected all tensors to be on the same device")
            return function(*args, **kwargs)

        return placement.run(function.__name__, refusing, args, kwargs, [])

    return run


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
def test_a_write_from_the_gpu_reaches_a_tensor_on_the_cpu(run_mixed, mode):
    with mode():
        table, given, out = torch.zeros(2, 2), on_gpu(torch.ones(2)), torch.empty(0)
        run_mixed(torch.Tensor.__setitem__, table, 0, given)
        row = table[1]
        assert run_mixed(torch.Tensor.sub_, row, given) is row
        assert run_mixed(torch.add, given, given, out=out) is out
    assert (table.tolist(), out.tolist()) == ([[1, 1], [-1, -1]], [2, 2])


def test_such_a_write_carries_gradients_and_running_statistics(run_mixed):
    weight, total = torch.ones(2, requires_grad=True), torch.zeros(2)
    run_mixed(torch.Tensor.add_, total, on_gpu(weight * 3))
    total.sum().backward()
    assert weight.grad.tolist() == [3, 3]
    mean, variance = torch.zeros(2), torch.ones(2)
    run_mixed(torch.nn.functional.batch_norm, on_gpu(torch.ones(4, 2)), mean, variance, training=True, momentum=0.5)
    assert mean.tolist() == [0.5, 0.5]


def test_an_operand_that_is_only_read_is_left_alone(run_mixed):
    weight = torch.ones(2, requires_grad=True)
    assert run_mixed(torch.mul, weight, on_gpu(torch.ones(2))).tolist() == [1, 1]
    assert weight._version == 0


def test_the_cuda_checks_fail_clearly_without_a_gpu():
    command = [sys.executable, "-B", str(Path(__file__).resolve().parents[2] / "bench/cuda.py")]
    done = subprocess.run(command, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs a GPU" in done.stderr
