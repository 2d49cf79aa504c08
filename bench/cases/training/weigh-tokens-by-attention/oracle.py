import json
import runpy
import tempfile
from pathlib import Path

import torch


def train():
    """Trains for two steps on made-up reviews and returns the model."""
    torch.manual_seed(0)
    config = json.loads(Path("config.json").read_text())
    rows = [{"tokens": list(range(1 + n, 9 + 5 * n)), "stars": n % 5 + 1} for n in range(6)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reviews.jsonl")
        path.write_text("\n".join(json.dumps(row) for row in rows))
        return runpy.run_path("run.py")["main"]({**config, "reviews": str(path), "epochs": 1, "batch_size": 3})


def run():
    assert train()(torch.randint(1, 500, (4, 17))).shape == (4, 5)


def assert_independent(model, batch, other):
    """The first sample's output must not depend on the rest of its batch."""
    model.eval()
    swapped = torch.cat([batch[:1], other[1:]])
    assert torch.allclose(model(batch)[0], model(swapped)[0], atol=1e-5), "samples leak into each other"


def works():
    assert_independent(train(), torch.randint(1, 500, (4, 17)), torch.randint(1, 500, (4, 17)))


def intent():
    assert train().attention.weight.grad.abs().max() > 1e-8
