import tempfile
from pathlib import Path

import torch
import yaml


def train(name):
    """Trains one configuration for two steps on made-up images and returns the model."""
    from leafnet.train import fit

    torch.manual_seed(0)
    config = yaml.safe_load(Path(f"configs/{name}.yaml").read_text())
    with tempfile.TemporaryDirectory() as folder:
        torch.save(torch.randint(0, 256, (6, 3, 50, 50), dtype=torch.uint8), f"{folder}/images.pt")
        torch.save(torch.arange(1, 7), f"{folder}/labels.pt")
        config["data"]["root"] = folder
        config["train"].update(epochs=1, batch_size=3)
        return fit(config)


def run():
    for path in sorted(Path("configs").glob("*.yaml")):
        assert train(path.stem)(torch.rand(2, 3, 40, 40)).shape == (2, 7)


def works():
    run()
