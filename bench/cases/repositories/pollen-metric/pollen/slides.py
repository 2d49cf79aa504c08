import lightning as L
import torch
from torch.utils.data import DataLoader, TensorDataset

CROP = 28
TAXA = 5


class Slides(L.LightningDataModule):
    def __init__(self, batch_size=10):
        super().__init__()
        self.batch_size = batch_size

    def train_dataloader(self):
        # TODO swap for the herbarium scans once the licence is sorted out
        crops = torch.rand(20, 3, CROP, CROP)
        taxon = torch.arange(20) % TAXA
        return DataLoader(TensorDataset(crops, taxon), batch_size=self.batch_size)
