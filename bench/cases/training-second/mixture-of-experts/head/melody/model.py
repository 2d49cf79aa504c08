import torch
import torch.nn.functional as F
from torch import nn

from .attention import NoteAttention
from .config import MelodyConfig
from .experts import SoftMixture


def feed_forward(width):
    return nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))


class Layer(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.attention = NoteAttention(config)
        self.mlp = SoftMixture(config.width, [feed_forward(config.width) for _ in range(config.experts)])
        self.drop = nn.Dropout(config.dropout)

    def forward(self, x):
        x = x + self.drop(self.attention(self.norm1(x)))
        return x + self.drop(self.mlp(self.norm2(x)))


class MelodyModel(nn.Module):
    def __init__(self, config: MelodyConfig):
        super().__init__()
        self.pitch = nn.Embedding(config.pitches, config.width)
        self.beat = nn.Embedding(config.max_notes, config.width)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.depth))
        self.next_pitch = nn.Linear(config.width, config.pitches)

    def forward(self, notes, targets=None):
        x = self.pitch(notes) + self.beat(torch.arange(notes.size(1), device=notes.device))
        for layer in self.layers:
            x = layer(x)
        logits = self.next_pitch(x)
        loss = None if targets is None else F.cross_entropy(logits.transpose(1, 2), targets)
        return logits, loss
