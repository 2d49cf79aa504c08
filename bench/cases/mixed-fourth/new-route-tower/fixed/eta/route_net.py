import torch
from torch import nn


class RouteNet(nn.Module):
    """Learns the route apart from the conditions, so that route codes can be cached."""

    def __init__(self, n_zones=60, n_numeric=3, zone_dim=10, route_dim=24, cond_dim=8):
        super().__init__()
        self.zones = nn.Embedding(n_zones, zone_dim)
        self.route = nn.Sequential(nn.Linear(2 * zone_dim, route_dim), nn.ReLU())
        self.conditions = nn.Sequential(nn.Linear(n_numeric, cond_dim), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(route_dim + cond_dim, 16),
            nn.ReLU(),
            nn.Linear(16, 1),
        )

    def forward(self, pickup, dropoff, nums):
        # pickup, dropoff: (batch,) zone ids; nums: (batch, n_numeric)
        route = self.route(torch.cat([self.zones(pickup), self.zones(dropoff)], dim=-1))
        joined = torch.cat([route, self.conditions(nums)], dim=-1)
        return self.head(joined).squeeze(-1)
