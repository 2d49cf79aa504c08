import torch
import torch.nn.functional as F
from torch import nn


def stage(inputs, outputs, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ELU())


class Hourglass(nn.Module):
    def __init__(self, width=6):
        super().__init__()
        self.fine = stage(3, width)
        self.middle = stage(width, 2 * width, stride=2)
        self.coarse = stage(2 * width, 4 * width, stride=2)
        self.up_middle = stage(6 * width, 2 * width)
        self.up_fine = stage(3 * width, width)
        self.depth = nn.Conv2d(width, 1, 1)

    def forward(self, photo):
        fine = self.fine(photo)
        middle = self.middle(fine)
        x = self.coarse(middle)
        x = self.up_middle(torch.cat([F.interpolate(x, scale_factor=2), middle], dim=1))
        x = self.up_fine(torch.cat([F.interpolate(x, scale_factor=2), fine], dim=1))
        return F.softplus(self.depth(x))
