import torch
from torch.utils.data import DataLoader, TensorDataset


def spectra_loader(count=16, bins=24):
    clean = torch.rand(count, bins)
    return DataLoader(TensorDataset(clean + 0.1 * torch.randn_like(clean), clean), batch_size=4)
