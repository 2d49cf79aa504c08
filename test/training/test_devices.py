"""The parts of the CUDA path that need no GPU. bench/cuda.py checks the rest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from dgr_runner.adapters.pytorch.devices import LEAST_FREE_BYTES, check_indices, first_with_room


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


def test_the_cuda_checks_fail_clearly_without_a_gpu():
    command = [sys.executable, "-B", str(Path(__file__).resolve().parents[2] / "bench/cuda.py")]
    done = subprocess.run(command, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs a GPU" in done.stderr
