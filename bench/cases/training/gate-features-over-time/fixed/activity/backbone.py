from torch import nn


class TemporalBlock(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = nn.Conv1d(in_channels, out_channels, 5, stride=2, padding=2)
        self.norm = nn.BatchNorm1d(out_channels)
        self.act = nn.GELU()

    def forward(self, x):
        return self.act(self.norm(self.conv(x)))


class Backbone(nn.Module):
    def __init__(self, in_channels, hidden):
        super().__init__()
        self.blocks = nn.Sequential(TemporalBlock(in_channels, hidden), TemporalBlock(hidden, 2 * hidden))
        self.out_features = 2 * hidden
        self.gate = nn.Conv1d(self.out_features, 1, 1)

    def forward(self, signals):
        features = self.blocks(signals)
        return (features * self.gate(features).sigmoid()).mean(dim=2)
