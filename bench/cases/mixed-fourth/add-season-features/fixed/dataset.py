import numpy as np
import torch
from torch.utils.data import Dataset

from settings import HORIZON, LOOKBACK


def read_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def season(n_days):
    angle = 2 * np.pi * np.arange(n_days) / 365.25
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


class Windows(Dataset):
    def __init__(self, table):
        table = (table - table.mean(0)) / table.std(0)
        self.table = table.astype(np.float32)
        self.season = season(len(table)).astype(np.float32)

    def __len__(self):
        return len(self.table) - LOOKBACK - HORIZON + 1

    def __getitem__(self, i):
        past = np.concatenate([self.season[i : i + LOOKBACK], self.table[i : i + LOOKBACK]], axis=1)
        ahead = self.table[i + LOOKBACK : i + LOOKBACK + HORIZON]
        return torch.from_numpy(past), torch.from_numpy(ahead[:, :1]), torch.from_numpy(ahead[:, -1])
