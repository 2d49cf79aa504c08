import torch
from torch import nn

from .shoppers import NUM_ITEMS, PAD


class Ranker(nn.Module):
    def __init__(self, dim=28):
        super().__init__()
        self.items = nn.Embedding(NUM_ITEMS, dim, padding_idx=PAD)
        self.query = nn.Linear(dim, dim)
        self.scorer = nn.Sequential(nn.Linear(2 * dim, dim), nn.PReLU(), nn.Linear(dim, 1))

    def forward(self, history, candidate):
        past = self.items(history)
        item = self.items(candidate)
        directions = past / past.norm(dim=2, keepdim=True)
        affinity = torch.bmm(directions, self.query(item).unsqueeze(2)).squeeze(2)
        affinity = affinity.masked_fill(history == PAD, -1e4)
        interest = (affinity.softmax(dim=1).unsqueeze(2) * past).sum(dim=1)
        return self.scorer(torch.cat([interest, item], dim=1)).squeeze(1)
