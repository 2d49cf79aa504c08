from torch import nn

from roadseg.blocks import Bottleneck, ConvBlock, Up
from roadseg.constants import STEM_WIDTH


class UNet(nn.Module):
    def __init__(self, in_channels, num_classes):
        super().__init__()
        self.stem = ConvBlock(in_channels, STEM_WIDTH)
        self.pool = nn.MaxPool2d(2)
        self.down = ConvBlock(STEM_WIDTH, 2 * STEM_WIDTH)
        self.bottleneck = Bottleneck(2 * STEM_WIDTH)
        self.up = Up(2 * STEM_WIDTH, STEM_WIDTH)
        self.head = nn.Conv2d(STEM_WIDTH, num_classes, 1)

    def forward(self, tiles):
        skip = self.stem(tiles)
        x = self.bottleneck(self.down(self.pool(skip)))
        return self.head(self.up(x, skip))
