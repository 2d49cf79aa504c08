import torch
from torch import nn


class SoftMixture(nn.Module):
    """Each note takes a weighted mean of what the experts make of it."""

    def __init__(self, width, experts):
        super().__init__()
        self.experts = nn.ModuleList(experts)
        self.router = nn.Linear(width, len(self.experts), bias=False)
        self.normalise = nn.Softmax(dim=-1)

    def forward(self, x):
        shares = self.normalise(self.router(x))
        answers = torch.stack([expert(x) for expert in self.experts], dim=-1)
        return (answers * shares.unsqueeze(2)).sum(-1)
