import numpy as np
import torch
from torch.utils.data import Dataset


class Records(Dataset):
    """Signals are stored as (records, samples, leads), labels as multi-hot rows."""

    def __init__(self, signals, labels, length):
        self.signals, self.labels, self.length = signals, labels, length

    @classmethod
    def from_config(cls, cfg):
        return cls(np.load(cfg["signals"], mmap_mode="r"), np.load(cfg["labels"]), cfg["length"])

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        signal = np.array(self.signals[index, : self.length].T, dtype=np.float32)
        signal -= signal.mean(axis=1, keepdims=True)
        return torch.from_numpy(signal), torch.tensor(self.labels[index], dtype=torch.float32)
