import torch
from torch import nn


class TripNet(nn.Module):
    def __init__(self, cardinalities, emb_dim=6, hidden=40):
        super().__init__()
        self.embeddings = nn.ModuleList([nn.Embedding(size, emb_dim) for size in cardinalities])
        self.mlp = nn.Sequential(
            nn.Linear(len(cardinalities) * emb_dim + 3, hidden),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
        )
        self.out = nn.Linear(hidden, 1)

    def forward(self, cats, nums):
        parts = [emb(cats[:, i]) for i, emb in enumerate(self.embeddings)]
        h = self.mlp(torch.cat(parts + [nums], dim=1))
        return self.out(h).squeeze(1)
