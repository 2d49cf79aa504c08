"""Tensor helpers that the models share."""

from torch import cat
from torch.fft import fft

__all__ = ["cat", "fft", "summarize"]


def summarize(states):
    return cat([states[:, -1], states.mean(dim=1)], dim=-1)
