import lightning as L
import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

CHANNELS = ["acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z", "mag_x", "mag_y", "mag_z"]
ACTIVITIES = ["sit", "stand", "walk", "run", "cycle"]
WINDOW = 100


class Windows(L.LightningDataModule):
    def __init__(self, path="recordings/windows.npz", batch_size=64):
        super().__init__()
        self.path = path
        self.batch_size = batch_size

    def setup(self, stage):
        archive = np.load(self.path)
        signals = np.stack([archive[name][:, :WINDOW] for name in CHANNELS], axis=1)
        labels = torch.as_tensor(archive["activity"], dtype=torch.long)
        self.dataset = TensorDataset(torch.as_tensor(signals, dtype=torch.float32), labels)

    def train_dataloader(self):
        return DataLoader(self.dataset, batch_size=self.batch_size, shuffle=True)
