import torch.nn.functional as F
from torch import nn


class CausalBlock(nn.Module):
    def __init__(self, channels, kernel, dilation):
        super().__init__()
        self.reach = (kernel - 1) * dilation
        self.conv = nn.Conv1d(channels, channels, kernel, dilation=dilation)

    def forward(self, x):
        y = self.conv(F.pad(x, (self.reach, 0)))
        return x + F.gelu(y)


class GlucoseTCN(nn.Module):
    def __init__(self, signals, channels, kernel, dilations):
        super().__init__()
        self.lift = nn.Conv1d(signals, channels, 1)
        self.blocks = nn.Sequential(*[CausalBlock(channels, kernel, d) for d in dilations])
        self.readout = nn.Conv1d(channels, 1, 1)

    def forward(self, history):
        return self.readout(self.blocks(self.lift(history))).squeeze(1)
