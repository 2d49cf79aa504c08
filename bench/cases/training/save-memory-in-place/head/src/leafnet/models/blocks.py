from torch import nn


def conv_bn(in_channels, out_channels, kernel_size, stride=1):
    """A convolution without bias, followed by batch normalisation."""
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding=kernel_size // 2, bias=False),
        nn.BatchNorm2d(out_channels),
    )


def shortcut(in_channels, out_channels, stride):
    if stride == 1 and in_channels == out_channels:
        return nn.Identity()
    return conv_bn(in_channels, out_channels, 1, stride)


class BasicBlock(nn.Module):
    expansion = 1

    def __init__(self, in_channels, width, stride=1):
        super().__init__()
        self.first = conv_bn(in_channels, width, 3, stride)
        self.second = conv_bn(width, width, 3)
        self.skip = shortcut(in_channels, width, stride)
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.second(self.act(self.first(x)))
        out += self.skip(x)
        return self.act(out)


class Bottleneck(nn.Module):
    expansion = 4

    def __init__(self, in_channels, width, stride=1):
        super().__init__()
        self.reduce = conv_bn(in_channels, width, 1)
        self.spatial = conv_bn(width, width, 3, stride)
        self.expand = conv_bn(width, width * self.expansion, 1)
        self.skip = shortcut(in_channels, width * self.expansion, stride)

    def forward(self, x):
        out = self.reduce(x).relu()
        out = self.spatial(out).relu()
        return (self.expand(out) + self.skip(x)).relu()
