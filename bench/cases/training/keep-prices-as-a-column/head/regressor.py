from torch import nn


class PriceRegressor(nn.Module):
    """Predicts the logarithm of the price."""

    def __init__(self, num_features, width=32, outputs=1):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(num_features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.head = nn.Linear(width, outputs)

    def forward(self, features):
        hidden = self.trunk(features)
        return self.head(hidden)
