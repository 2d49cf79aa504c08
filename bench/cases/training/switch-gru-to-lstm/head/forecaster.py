import torch.nn.functional as F
from torch import nn


class CausalConv(nn.Module):
    def __init__(self, in_channels, out_channels, kernel_size):
        super().__init__()
        self.kernel_size = kernel_size
        self.conv = nn.Conv1d(in_channels, out_channels, kernel_size)

    def forward(self, x):
        return self.conv(F.pad(x, (self.kernel_size - 1, 0)))


class Forecaster(nn.Module):
    def __init__(self, channels=10, hidden=18):
        super().__init__()
        self.smooth = CausalConv(1, channels, 3)
        self.lstm = nn.LSTM(channels, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, 1)

    def forward(self, load, state=None):
        # load: [batch, hours, 1]
        x = self.smooth(load.transpose(1, 2)).relu().transpose(1, 2)
        x, state = self.lstm(x, state)
        return self.readout(x), state
