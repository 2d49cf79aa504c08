import torch
from torch.utils.data import Dataset

BANDS = 4
TILE = 32
CLASSES = ["bare", "crop", "forest", "water"]


class ToyTiles(Dataset):
    """Blocky label maps, with bands that follow the label."""

    def __init__(self, count=8):
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        coarse = torch.randint(len(CLASSES), (TILE // 4, TILE // 4))
        mask = coarse.repeat_interleave(4, 0).repeat_interleave(4, 1)
        image = 0.2 * mask + 0.1 * torch.randn(BANDS, TILE, TILE)
        return image, mask
