import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset


def synthetic_digits(count, seed):
    """Noise with one bright row, whose height gives the label."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 10, size=count)
    images = rng.normal(size=(count, 1, 28, 28)).astype(np.float32)
    images[np.arange(count), 0, 2 * labels + 4] += 3
    return TensorDataset(torch.from_numpy(images), torch.from_numpy(labels))


def make_loaders(batch_size):
    train = DataLoader(synthetic_digits(32, seed=0), batch_size=batch_size, shuffle=True)
    valid = DataLoader(synthetic_digits(16, seed=1), batch_size=batch_size)
    return train, valid
