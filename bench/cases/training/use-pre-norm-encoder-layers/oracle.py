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


def assert_independent(model, batch, other):
    """The first sample's output must not depend on the rest of its batch."""
    model.eval()
    swapped = torch.cat([batch[:1], other[1:]])
    assert torch.allclose(model(batch)[0], model(swapped)[0], atol=1e-5), "samples leak into each other"


def works():
    assert_independent(train("vit"), torch.randn(3, 3, 40, 40), torch.randn(3, 3, 40, 40))


def intent():
    assert train("vit").encoder.layers[0].norm_first
