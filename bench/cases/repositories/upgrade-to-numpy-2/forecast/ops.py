"""Tensor helpers that the models share."""

from torch import cat

__all__ = ["cat", "summarize"]


def summarize(states):
    return cat([states[:, -1], states.mean(dim=1)], dim=-1)
