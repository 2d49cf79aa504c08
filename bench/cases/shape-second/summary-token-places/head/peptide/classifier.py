import torch
from torch import nn

from peptide.layers import Layer
from peptide.settings import Settings


class FamilyClassifier(nn.Module):
    def __init__(self, cfg: Settings):
        super().__init__()
        self.residues = nn.Embedding(cfg.alphabet, cfg.dim)
        self.summary = nn.Parameter(torch.zeros(1, 1, cfg.dim))
        self.places = nn.Parameter(torch.zeros(1, cfg.length, cfg.dim))
        self.layers = nn.ModuleList(Layer(cfg) for _ in range(cfg.layers))
        self.family = nn.Linear(cfg.dim, cfg.families)

    def forward(self, tokens, padding=None):
        x = self.residues(tokens)
        x = torch.cat([self.summary.expand(len(x), -1, -1), x], dim=1)
        x = x + self.places
        for layer in self.layers:
            x = layer(x, padding)
        return self.family(x[:, 0])
