"""Gives a model weights that depend only on their names, so that base and head can be compared in two processes.

They also wake layers that start at zero, behind which a leak would hide.
"""

from __future__ import annotations

import math
import zlib

import torch

from dgr_runner.adapters.pytorch.probes.trial import Trial
from dgr_runner.opaque import Tensor

POOL = 65_537  # a prime, so that the rows of a matrix do not repeat
SAMPLED_VALUES = 48


def share_weights(trial: Trial) -> None:
    pool = torch.randn(POOL, generator=torch.Generator().manual_seed(0))
    norms = [part for part in trial.model.modules() if isinstance(part, torch.nn.modules.batchnorm._BatchNorm)]
    with torch.no_grad():
        for name, parameter in trial.model.named_parameters():
            if parameter.requires_grad and parameter.is_floating_point() and parameter.numel():
                count = parameter.numel()
                noise = pool.roll(zlib.crc32(name.encode()) % POOL).repeat(math.ceil(count / POOL))[:count]
                parameter.copy_(_scaled(name, noise.view(parameter.shape)))
    # With fresh running statistics, a deep network's output in eval mode hardly depends on its input.
    for norm in norms:
        norm.momentum = 1.0
    if norms:
        trial.run(True)


def _scaled(name: str, noise: Tensor) -> Tensor:
    if noise.dim() > 1:
        return noise / math.sqrt(noise[0].numel())
    return 0.1 * noise + (0 if "bias" in name else 1)


def sample(tensors: list[Tensor]) -> list[float]:
    values: list[float] = []
    for tensor in tensors[:4]:
        if tensor.numel() and not tensor.is_complex() and tensor.layout == torch.strided:
            flat = tensor.detach().flatten()
            places = torch.linspace(0, len(flat) - 1, min(len(flat), SAMPLED_VALUES), dtype=torch.float64).long()
            values += flat[places].float().nan_to_num(0.0, 0.0, 0.0).tolist()
    return values
