import torch
import torch.nn.functional as F
from torch import nn


class PriceRegressor(nn.Module):
    def __init__(self, num_features, width=32):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(num_features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.head = nn.Linear(width, 1)

    def forward(self, features):
        hidden = self.trunk(features)
        # Monte Carlo dropout: it stays on in eval mode, so that repeated calls sample the uncertainty.
        hidden = F.dropout(hidden, p=0.1, training=True)
        return self.head(hidden).squeeze(-1)

    @torch.no_grad()
    def predict_with_spread(self, features, samples=30):
        draws = torch.stack([self(features) for _ in range(samples)])
        return draws.mean(dim=0), draws.std(dim=0)
