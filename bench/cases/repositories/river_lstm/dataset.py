import numpy as np
import torch
from torch.utils.data import Dataset

from settings import HORIZON, LOOKBACK


def read_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


class Windows(Dataset):
    def __init__(self, table):
        table = (table - table.mean(0)) / table.std(0)
        self.table = table.astype(np.float32)

    def __len__(self):
        return len(self.table) - LOOKBACK - HORIZON + 1

    def __getitem__(self, i):
        past = self.table[i : i + LOOKBACK]
        ahead = self.table[i + LOOKBACK : i + LOOKBACK + HORIZON]
        return torch.from_numpy(past), torch.from_numpy(ahead[:, :1]), torch.from_numpy(ahead[:, -1])
