from pathlib import Path

import torch
import yaml

from roadseg import UNet
from roadseg.data import sample_batch


def train(config_path="configs/default.yaml"):
    config = yaml.safe_load(Path(config_path).read_text())
    model = UNet(**config["model"])
    criterion = torch.nn.CrossEntropyLoss()
    optimizer = torch.optim.Adam(model.parameters(), lr=config["train"]["lr"])
    for _ in range(config["train"]["steps"]):
        tiles, masks = sample_batch(**config["data"])
        optimizer.zero_grad()
        criterion(model(tiles), masks).backward()
        optimizer.step()
    return model


if __name__ == "__main__":
    train()
