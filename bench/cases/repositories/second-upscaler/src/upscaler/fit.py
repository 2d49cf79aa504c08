import torch
import torch.nn.functional as F
import yaml

from .network import Upscaler
from .quality import psnr


def load_config(path="configs/default.yaml"):
    with open(path) as stream:
        return yaml.safe_load(stream)


def fit(config, steps=1):
    model = Upscaler(**config["model"])
    optimizer = torch.optim.Adam(model.parameters(), lr=config["lr"])
    side = config["data"]["patch"] * model.scale
    for _ in range(steps):
        sharp = torch.rand(2, 3, side, side)
        restored = model(F.avg_pool2d(sharp, model.scale))
        loss = F.l1_loss(restored, sharp)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model, psnr(restored.detach().numpy(), sharp.numpy())


if __name__ == "__main__":
    print(fit(load_config(), steps=100)[1])
