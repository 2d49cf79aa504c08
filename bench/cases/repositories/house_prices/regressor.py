from torch import nn


class PriceRegressor(nn.Module):
    def __init__(self, num_features, width=32):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(num_features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.head = nn.Linear(width, 1)

    def forward(self, features):
        hidden = self.trunk(features)
        return self.head(hidden).squeeze(-1)
