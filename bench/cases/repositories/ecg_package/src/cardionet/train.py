import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

from cardionet.config import load_config
from cardionet.data import Records
from cardionet.models import build_model


def build_optimizer(model, cfg):
    return torch.optim.AdamW(model.parameters(), lr=cfg["lr"], weight_decay=cfg["weight_decay"])


def run_epoch(model, loader, optimizer):
    criterion = nn.BCEWithLogitsLoss()
    model.train()
    losses = []
    for signals, labels in loader:
        loss = criterion(model(signals), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return sum(losses) / len(losses)


def main(path):
    cfg = load_config(path)
    loader = DataLoader(Records.from_config(cfg["data"]), cfg["train"]["batch_size"], shuffle=True)
    model = build_model(cfg)
    optimizer = build_optimizer(model, cfg["train"])
    for epoch in range(cfg["train"]["epochs"]):
        print(epoch, run_epoch(model, loader, optimizer))
    torch.save(model.state_dict(), "cardionet.pt")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "configs/resnet.yaml")
