import runpy
import tempfile
from pathlib import Path

import torch


def train(steps=2):
    """Trains on a made-up corpus and returns the model."""
    script = runpy.run_path("train.py")
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        corpus.write_text("pack my box with five dozen jugs. " * 20)
        return script["train"](script["TrainConfig"](corpus=str(corpus), steps=steps, batch_size=3))


def run():
    scores = runpy.run_path("score.py")["score_lines"](train(), ["a longer line", "short", "middling"])
    assert scores.shape == (3,)
    assert torch.isfinite(scores).all()


def works():
    logits, _ = train().to("meta")(torch.zeros(2, 12, dtype=torch.long, device="meta"))
    assert logits.shape == (2, 12, 256)


def intent():
    positions = train().positions
    assert not positions.requires_grad
    assert positions[0, -1] == 1
