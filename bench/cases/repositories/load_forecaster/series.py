import math

import torch


def daily_load(meters, hours):
    phase = torch.rand(meters, 1) * 2 * math.pi
    load = torch.sin(torch.arange(hours) * 2 * math.pi / 24 + phase)
    return (load + 0.1 * torch.randn(meters, hours)).unsqueeze(2)


def chunks(series, length):
    for start in range(0, series.size(1) - length, length):
        yield series[:, start : start + length], series[:, start + 1 : start + length + 1]
