import sys
from pathlib import Path

import torch
import torch.nn.functional as F
import yaml

from . import models  # noqa: F401
from .data import make_loader
from .registry import build_model


def fit(config):
    model = build_model(config["model"])
    loader = make_loader(**config["data"], batch_size=config["train"]["batch_size"])
    optimizer = torch.optim.AdamW(model.parameters(), lr=config["train"]["lr"])
    for _ in range(config["train"]["epochs"]):
        for images, labels in loader:
            loss = F.cross_entropy(model(images), labels, label_smoothing=0.1)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return model


if __name__ == "__main__":
    trained = fit(yaml.safe_load(Path(sys.argv[1]).read_text()))
    torch.save(trained.state_dict(), "leafnet.pt")
