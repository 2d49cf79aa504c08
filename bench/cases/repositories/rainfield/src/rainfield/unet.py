import torch
from torch import nn
from torch.nn import functional as F

from .layers import Res, TimeCode


class Denoiser(nn.Module):
    """Predicts the noise in a patch."""

    def __init__(self, bands, widths, t_dim):
        super().__init__()
        pairs = list(zip(widths, widths[1:]))
        self.time = TimeCode(t_dim)
        self.stem = nn.Conv2d(bands, widths[0], 3, padding=1)
        self.down = nn.ModuleList(Res(a, b, t_dim) for a, b in pairs)
        self.mid = Res(widths[-1], widths[-1], t_dim)
        self.up = nn.ModuleList(Res(a + b, a, t_dim) for a, b in reversed(pairs))
        self.out = nn.Conv2d(widths[0], bands, 1)

    def forward(self, x, t):
        code = self.time(t)
        h, kept = self.stem(x), []
        for block in self.down:
            kept.append(h)
            h = block(F.avg_pool2d(h, 2), code)
        h = self.mid(h, code)
        for block in self.up:
            h = F.interpolate(h, scale_factor=2)
            h = block(torch.cat([h, kept.pop()], 1), code)
        return self.out(h)
