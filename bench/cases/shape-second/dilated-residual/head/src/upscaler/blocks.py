from torch import nn


class ResidualBlock(nn.Module):
    def __init__(self, width, dilation=1):
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.act = nn.PReLU(width)
        self.second = nn.Conv2d(width, width, 3, padding=1, dilation=dilation)

    def forward(self, x):
        return x + 0.1 * self.second(self.act(self.first(x)))


class SubPixel(nn.Module):
    def __init__(self, width, scale):
        super().__init__()
        self.expand = nn.Conv2d(width, width * 4, 3, padding=1)
        self.shuffle = nn.PixelShuffle(scale)

    def forward(self, x):
        return self.shuffle(self.expand(x))
