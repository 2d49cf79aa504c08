import torch
from torch.utils.data import TensorDataset

CARDINALITIES = {"pickup_zone": 60, "dropoff_zone": 60, "hour": 24}
NUMERIC = ["distance_km", "passengers", "temperature"]


def simulate(n=96):
    cats = torch.stack([torch.randint(size, (n,)) for size in CARDINALITIES.values()], dim=1)
    nums = torch.randn(n, len(NUMERIC))
    log_minutes = 2.5 + 0.6 * nums[:, 0] + 0.1 * torch.randn(n)
    return TensorDataset(cats, nums, log_minutes)
