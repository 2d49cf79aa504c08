import torch
from torch import nn


class TripNet(nn.Module):
    def __init__(self, cardinalities, n_numeric, hidden=40):
        super().__init__()
        dims = [min(12, (size + 1) // 2) for size in cardinalities]
        self.embeddings = nn.ModuleList([nn.Embedding(size, dim) for size, dim in zip(cardinalities, dims)])
        self.mlp = nn.Sequential(
            nn.Linear(sum(dims) + n_numeric, hidden),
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
