import torch.nn.functional as F
from torch import nn

from .blocks import ResidualBlock, SubPixel


class Upscaler(nn.Module):
    def __init__(self, width, depth, scale):
        super().__init__()
        self.scale = scale
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.body = nn.Sequential(*[ResidualBlock(width, 2**i) for i in range(depth)])
        self.up = SubPixel(width, scale)
        self.to_rgb = nn.Conv2d(width, 3, 3, padding=1)

    def forward(self, image):
        shallow = self.stem(image)
        deep = self.body(shallow)
        detail = self.to_rgb(self.up(deep))
        return detail + F.interpolate(image, scale_factor=self.scale, mode="nearest")
