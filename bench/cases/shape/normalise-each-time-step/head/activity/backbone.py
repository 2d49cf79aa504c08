from torch import nn


class TemporalBlock(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = nn.Conv1d(in_channels, out_channels, 5, stride=2, padding=2)
        self.norm = nn.LayerNorm(out_channels)
        self.act = nn.ReLU()

    def forward(self, x):
        steps = self.conv(x).permute(0, 2, 1)
        return self.act(self.norm(steps)).permute(0, 2, 1)


class Backbone(nn.Module):
    def __init__(self, in_channels, hidden):
        super().__init__()
        self.blocks = nn.Sequential(TemporalBlock(in_channels, hidden), TemporalBlock(hidden, 2 * hidden))
        self.out_features = 2 * hidden

    def forward(self, signals):
        features = self.blocks(signals)
        return features.mean(dim=2)
