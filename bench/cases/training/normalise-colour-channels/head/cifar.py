import os

import numpy as np
import torch
from torch.utils.data import Dataset

MEAN = np.array([0.49, 0.48, 0.45])
STD = np.array([0.25, 0.24, 0.26])


class Cifar(Dataset):
    def __init__(self, root, crop):
        archive = np.load(os.path.join(root, "train.npz"))
        self.images = archive["images"]
        self.labels = archive["labels"]
        self.crop = crop

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        image = np.pad(self.images[index], ((4, 4), (4, 4), (0, 0)))
        top, left = np.random.randint(0, 40 - self.crop + 1, size=2)
        image = image[top : top + self.crop, left : left + self.crop]
        if np.random.rand() < 0.5:
            image = image[:, ::-1]
        image = image.astype(np.float32) / 255
        image = (image - MEAN) / STD
        return torch.from_numpy(image).permute(2, 0, 1), int(self.labels[index])
