import numpy as np
import torch
from torch.utils.data import TensorDataset

COLUMNS = ["area", "plot", "rooms", "baths", "floors", "age", "latitude", "longitude"]


def read_sales(path):
    rows = np.loadtxt(path, delimiter=",", skiprows=1, dtype=np.float32)
    features = rows[:, : len(COLUMNS)]
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    prices = np.log(rows[:, -1])
    return TensorDataset(torch.from_numpy(features), torch.from_numpy(prices))
