import torch
from torch.utils.data import TensorDataset

SENSORS = 5
CYCLES = 15
WEAR = torch.tensor([[1.0], [-0.6], [0.0], [0.0], [0.0]])


def simulated_cells(count=24):
    """The first charge cycles of each cell, and the share of its life that is left."""
    readings = torch.randn(count, CYCLES, SENSORS)
    life = torch.sigmoid(readings.mean(dim=1) @ WEAR).squeeze(-1)
    return TensorDataset(readings, life)
