import torch
from torch.utils.data import Dataset

TILE = 40


class Discs(Dataset):
    """Noisy discs, labelled 0 for background, 1 for the membrane, 2 for the cell and 3 for its nucleus."""

    def __init__(self, count):
        self.centres = torch.rand(count, 2) * TILE

    def __len__(self):
        return len(self.centres)

    def __getitem__(self, index):
        axis = torch.arange(TILE)
        row, column = self.centres[index]
        distance = torch.hypot(axis[:, None] - row, axis[None, :] - column)
        mask = (distance < 12).long() + (distance < 10).long() + (distance < 4).long()
        image = mask / 3 + 0.15 * torch.randn(TILE, TILE)
        return image.unsqueeze(0), mask
