import torch
from torch import nn

from roadseg.constants import BOTTLENECK_GROUPS, BOTTLENECK_WIDTH, PADDING_MODE


class ConvBlock(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, 3, padding=1, padding_mode=PADDING_MODE, bias=False)
        self.norm = nn.BatchNorm2d(out_channels)
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        return self.act(self.norm(self.conv(x)))


class Bottleneck(nn.Module):
    """A residual block with a grouped convolution at its widest point."""

    def __init__(self, channels):
        super().__init__()
        self.expand = ConvBlock(channels, BOTTLENECK_WIDTH)
        self.mix = nn.Conv2d(BOTTLENECK_WIDTH, BOTTLENECK_WIDTH, 3, padding=1, groups=BOTTLENECK_GROUPS)
        self.project = nn.Conv2d(BOTTLENECK_WIDTH, channels, 1)

    def forward(self, x):
        return x + self.project(self.mix(self.expand(x)))


class Up(nn.Module):
    def __init__(self, in_channels, skip_channels):
        super().__init__()
        self.up = nn.Upsample(scale_factor=2)
        self.fuse = ConvBlock(in_channels + skip_channels, skip_channels)

    def forward(self, x, skip):
        return self.fuse(torch.cat([self.up(x), skip], dim=1))
