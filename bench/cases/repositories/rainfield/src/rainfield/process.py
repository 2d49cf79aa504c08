import torch
from torch import nn
from torch.nn import functional as F


class Diffusion(nn.Module):
    def __init__(self, net, steps):
        super().__init__()
        self.net, self.steps = net, steps
        self.register_buffer("keep", (1 - torch.linspace(1e-3, 0.1, steps)).cumprod(0))

    def forward(self, clean):
        t = torch.randint(self.steps, clean.shape[:1], device=clean.device)
        keep = self.keep[t].view(-1, 1, 1, 1)
        noise = torch.randn_like(clean)
        noisy = keep.sqrt() * clean + (1 - keep).sqrt() * noise
        return F.mse_loss(self.net(noisy, t), noise)
