import numpy as np
import torch
import torch.nn.functional as F
from torch.utils.data import Dataset

NUM_CLASSES = 43


class Signs(Dataset):
    def __init__(self, images, labels, size, augment=False):
        self.images = images
        self.labels = labels
        self.size = size
        self.augment = augment

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, i):
        img = torch.from_numpy(self.images[i]).permute(2, 0, 1).float() / 255
        img = F.interpolate(img[None], size=(self.size, self.size), mode="bilinear")[0]
        if self.augment:
            img = (img * np.random.uniform(0.7, 1.3)).clamp(0, 1)
        return (img - 0.34) / 0.27, int(self.labels[i])


def load(path, size, augment=False):
    blob = np.load(path)
    return Signs(blob["images"], blob["labels"], size, augment)
