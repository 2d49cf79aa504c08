import subprocess
import sys
from pathlib import Path

import pytest
import torch

from dgr_runner.adapters.pytorch.shortcuts import initialise_quickly

TRAINING = """
import sys, torch
from dgr_runner.adapters.pytorch.shortcuts import keep_optimizers_off_dynamo

keep_optimizers_off_dynamo()
for kind in (torch.optim.SGD, torch.optim.AdamW, torch.optim.RMSprop):
    weight = torch.nn.Parameter(torch.ones(2))
    optimizer = kind([weight], lr=0.5)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    weight.sum().backward()
    optimizer.step(), schedule.step(), optimizer.zero_grad(), optimizer.state_dict()
    assert weight.max() < 0.6 and weight.grad is None and torch.is_grad_enabled()
assert "torch._dynamo" not in sys.modules
"""


def test_optimizers_step_without_the_compiler():
    subprocess.run([sys.executable, "-B", "-c", TRAINING], cwd=Path(__file__).parents[2] / "runner", check=True)


def test_a_quickly_initialised_weight_has_its_scale_and_full_rank():
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.full((512, 512), torch.nan))
    assert initialise_quickly(torch.nn.init.kaiming_uniform_, (), {"tensor": weight}, weight)
    expected = torch.nn.init.kaiming_uniform_(torch.empty(512, 512))
    assert weight.std().item() == pytest.approx(expected.std().item(), rel=0.02)
    assert torch.linalg.matrix_rank(weight.double()) == 512


def test_calls_that_depend_on_all_rows_or_must_raise_are_left_alone():
    weight = torch.nn.Parameter(torch.empty(512, 512))
    assert not initialise_quickly(torch.nn.init.kaiming_uniform_, (), {"tensor": weight, "mode": "fan_out"}, weight)
    assert not initialise_quickly(torch.Tensor.normal_, (weight,), {}, weight)
