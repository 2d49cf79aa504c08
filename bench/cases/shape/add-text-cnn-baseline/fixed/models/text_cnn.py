import torch
from torch import nn


class TextCNN(nn.Module):
    """A fast baseline: convolutions over n-grams of words, max-pooled over the review."""

    def __init__(self, vocab_size=500, embed_dim=24, filters=14, sizes=(2, 3, 4), num_classes=5):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, embed_dim, padding_idx=0)
        self.convs = nn.ModuleList(nn.Conv1d(embed_dim, filters, size) for size in sizes)
        self.output = nn.Linear(filters * len(sizes), num_classes)

    def forward(self, tokens):
        words = self.embedding(tokens).transpose(1, 2)
        pooled = [conv(words).relu().amax(dim=2) for conv in self.convs]
        return self.output(torch.cat(pooled, dim=1))
