import torch
from torch.utils.data import TensorDataset

SENSORS = 5
CYCLES = 11


def simulated_cells(count=24):
    """The first charge cycles of each cell, and the share of its life that is left."""
    readings = torch.randn(count, CYCLES, SENSORS)
    life = torch.sigmoid(readings[:, :, 0].mean(dim=1))
    return TensorDataset(readings, life)
