from torch import nn


class PriceRegressor(nn.Module):
    """Predicts the logarithm of the price."""

    def __init__(self, num_features, width=32):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(num_features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.bypass = nn.Linear(num_features, 1, bias=False)
        self.head = nn.Linear(width, 1)

    def forward(self, features):
        hidden = self.trunk(features)
        return (self.head(hidden) + self.bypass(features)).squeeze(-1)
