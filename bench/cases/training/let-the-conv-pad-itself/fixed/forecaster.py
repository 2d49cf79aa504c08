from torch import nn


class CausalConv(nn.Module):
    def __init__(self, in_channels, out_channels, kernel_size, dilation=1):
        super().__init__()
        padding = dilation * (kernel_size - 1)
        self.conv = nn.Conv1d(in_channels, out_channels, kernel_size, dilation=dilation, padding=padding)

    def forward(self, x):
        return self.conv(x)[..., : x.size(-1)]


class Forecaster(nn.Module):
    def __init__(self, channels=10, hidden=26):
        super().__init__()
        self.smooth = CausalConv(1, channels, 3, dilation=2)
        self.gru = nn.GRU(channels, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, 1)

    def forward(self, load, state=None):
        # load: [batch, hours, 1]
        x = self.smooth(load.transpose(1, 2)).relu().transpose(1, 2)
        x, state = self.gru(x, state)
        return self.readout(x), state
