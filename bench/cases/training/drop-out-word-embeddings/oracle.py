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


def assert_repeatable(model, batch):
    model.eval()
    assert torch.equal(model(batch), model(batch)), "the model is random in eval mode"


def works():
    assert_repeatable(train(), torch.randint(1, 500, (4, 17)))


def intent():
    encoder, tokens = train().encoder.train(), torch.randint(1, 500, (4, 17))
    assert not torch.equal(encoder(tokens)[0], encoder(tokens)[0])
