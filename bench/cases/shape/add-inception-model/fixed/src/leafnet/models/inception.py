import torch
from torch import nn

from ..registry import register
from .blocks import conv_bn


class Mixed(nn.Module):
    def __init__(self, in_channels, width):
        super().__init__()
        self.point = conv_bn(in_channels, width, 1)
        self.small = conv_bn(in_channels, width, 3)
        self.large = conv_bn(in_channels, width, 5)
        self.pooled = nn.Sequential(nn.MaxPool2d(3, stride=1, padding=1), conv_bn(in_channels, width, 1))

    def forward(self, x):
        return torch.cat([self.point(x), self.small(x), self.large(x), self.pooled(x)], dim=1).relu()


@register("inception")
class Inception(nn.Module):
    def __init__(self, width, num_classes):
        super().__init__()
        self.stem = conv_bn(3, 16, 3, stride=2)
        self.mixed1 = Mixed(16, width)
        self.mixed2 = Mixed(4 * width, 2 * width)
        self.head = nn.Linear(8 * width, num_classes)

    def forward(self, images):
        x = self.mixed1(self.stem(images).relu())
        x = self.mixed2(x)
        return self.head(x.mean(dim=(2, 3)))
