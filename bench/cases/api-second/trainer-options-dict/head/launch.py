import lightning as L
import torch
from torch.utils.data import DataLoader, TensorDataset

from monitor.system import TurbineVAE


def make_loader():
    return DataLoader(TensorDataset(torch.randn(24, 17)), batch_size=8, shuffle=True)


def make_trainer():
    options = {"max_epochs": 5, "logger": False, "enable_checkpointing": False}
    return L.Trainer(gpus=0, gradient_clip_val=0.5, **options)


if __name__ == "__main__":
    make_trainer().fit(TurbineVAE(), make_loader())
