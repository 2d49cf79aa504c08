import numpy as np
import torch
from torch.utils.data import Dataset


class Traces(Dataset):
    """Simulated glucose, insulin and carbohydrate series."""

    def __init__(self, patients, readings):
        steps = np.random.default_rng(0).normal(size=(patients, 3, readings + 1))
        self.series = steps.cumsum(axis=-1).astype(np.float32)

    def __len__(self):
        return len(self.series)

    def __getitem__(self, index):
        series = self.series[index]
        return torch.from_numpy(series[:, :-1]), torch.from_numpy(series[0, 1:])
