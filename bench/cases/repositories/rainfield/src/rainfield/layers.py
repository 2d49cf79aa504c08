import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class TimeCode(nn.Module):
    def __init__(self, dim: int):
        super().__init__()
        self.dim = dim
        self.mlp = nn.Sequential(nn.Linear(dim, dim), nn.SiLU())

    def forward(self, t: Tensor) -> Tensor:
        k = torch.arange(self.dim // 2, device=t.device)
        phase = t[:, None] * torch.exp(-math.log(1000) * k / len(k))
        return self.mlp(torch.cat([phase.sin(), phase.cos()], -1))


class Res(nn.Module):
    def __init__(self, cin: int, cout: int, t_dim: int):
        super().__init__()
        self.a = nn.Conv2d(cin, cout, 3, padding=1)
        self.norm = nn.GroupNorm(4, cout)
        self.when = nn.Linear(t_dim, cout)
        self.b = nn.Conv2d(cout, cout, 3, padding=1)
        self.short = nn.Conv2d(cin, cout, 1) if cin != cout else nn.Identity()

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        h = self.norm(self.a(x)) + self.when(code)[..., None, None]
        return self.short(x) + self.b(F.silu(h))
