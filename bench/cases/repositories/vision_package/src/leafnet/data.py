from pathlib import Path

import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset


def make_loader(root, image_size, batch_size):
    images = torch.load(Path(root) / "images.pt").float() / 255
    labels = torch.load(Path(root) / "labels.pt").long()
    images = F.interpolate(images, size=(image_size, image_size), mode="bilinear")
    return DataLoader(TensorDataset(images, labels), batch_size=batch_size, shuffle=True)
