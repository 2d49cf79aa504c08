import torch
import torch.nn.functional as F
from torch import nn

from .blocks import ResidualBlock, SubPixel


class Upscaler(nn.Module):
    def __init__(self, width, depth, scale):
        super().__init__()
        self.scale = scale
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.body = nn.Sequential(*[ResidualBlock(width) for _ in range(depth)])
        self.fuse = nn.Conv2d(2 * width, width, 1)
        self.up = SubPixel(width, scale)
        self.to_rgb = nn.Conv2d(width, 3, 3, padding=1)

    def forward(self, image):
        shallow = self.stem(image)
        deep = self.body(shallow)
        both = torch.cat((shallow, deep))
        fused = self.fuse(both)
        detail = self.to_rgb(self.up(fused))
        return detail + F.interpolate(image, scale_factor=self.scale, mode="bilinear")
