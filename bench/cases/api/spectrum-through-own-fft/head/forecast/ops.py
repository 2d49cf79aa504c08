"""Tensor helpers that the models share."""

import torch
from torch import cat

__all__ = ["cat", "fft", "summarize"]


def summarize(states):
    return cat([states[:, -1], states.mean(dim=1)], dim=-1)


def fft(signal, axis=-1):
    """The magnitude of each frequency."""
    return torch.fft.fft(signal, dim=axis, norm="ortho").abs()
