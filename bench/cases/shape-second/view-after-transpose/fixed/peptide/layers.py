import torch
from torch import nn

from peptide.settings import Settings


class SelfAttention(nn.Module):
    def __init__(self, cfg: Settings):
        super().__init__()
        self.heads = cfg.heads
        self.qkv = nn.Linear(cfg.dim, 3 * cfg.dim)
        self.drop = nn.Dropout(0.1)
        self.out = nn.Linear(cfg.dim, cfg.dim)

    def forward(self, x, padding=None):
        b, n, d = x.shape
        q, k, v = self.qkv(x).view(b, n, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        scores = q @ k.transpose(-1, -2) / q.size(-1) ** 0.5
        weights = self.drop(scores.softmax(-1))
        mixed = (weights @ v).transpose(1, 2)
        return self.out(mixed.reshape(b, n, d))


class Layer(nn.Module):
    def __init__(self, cfg: Settings):
        super().__init__()
        self.norm1 = nn.LayerNorm(cfg.dim)
        self.attention = SelfAttention(cfg)
        self.norm2 = nn.LayerNorm(cfg.dim)
        self.widen = nn.Linear(cfg.dim, cfg.hidden)
        self.act = nn.GELU()
        self.narrow = nn.Linear(cfg.hidden, cfg.dim)

    def forward(self, x, padding=None):
        x = x + self.attention(self.norm1(x), padding)
        return x + self.narrow(self.act(self.widen(self.norm2(x))))
