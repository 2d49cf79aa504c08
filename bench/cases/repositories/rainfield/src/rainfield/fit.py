import importlib
import sys

import torch
import yaml

from rainfield.process import Diffusion


def instantiate(node):
    node = dict(node)
    module, name = node.pop("_target_").rsplit(".", 1)
    return getattr(importlib.import_module(module), name)(**node)


def patches(size, bands, batch):
    """Stand-in for the radar archive: log-normal rain."""
    while True:
        yield torch.randn(batch, bands, size, size).exp().log1p()


def main(path="conf/radar.yaml"):
    with open(path) as f:
        cfg = yaml.safe_load(f)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Diffusion(instantiate(cfg["net"]), **cfg["diffusion"]).to(device)
    opt = torch.optim.AdamW(model.parameters(), cfg["optim"]["lr"])
    for step, x in zip(range(cfg["optim"]["updates"]), patches(**cfg["data"])):
        loss = model(x.to(device))
        opt.zero_grad()
        loss.backward()
        opt.step()
        print(step, loss.item())
    return model


if __name__ == "__main__":
    main(*sys.argv[1:])
