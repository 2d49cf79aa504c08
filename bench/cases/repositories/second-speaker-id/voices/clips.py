import torch
from torch.utils.data import DataLoader, TensorDataset


def clip_loader(clips=18, mels=20, frames=30, speakers=7):
    who = torch.randint(0, speakers, (clips,))
    return DataLoader(TensorDataset(torch.randn(clips, mels, frames), who), batch_size=6)
