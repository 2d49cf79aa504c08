from .common import *


class ResidualBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x):
        hidden = fn.silu(self.first(x))
        return x + 0.1 * self.second(hidden)


class SubPixel(nn.Module):
    def __init__(self, width, scale):
        super().__init__()
        self.expand = nn.Conv2d(width, width * 4, 3, padding=1)
        self.shuffle = nn.PixelShuffle(scale)

    def forward(self, x):
        return self.shuffle(self.expand(x))
