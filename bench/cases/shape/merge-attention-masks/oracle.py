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
    run()


def intent():
    model = train().eval()
    tokens = torch.randint(1, 256, (3, 7))
    padding = torch.arange(7) >= torch.tensor([[7], [4], [2]])
    masked, plain = model(tokens, padding_mask=padding)[0], model(tokens)[0]
    assert torch.allclose(masked[~padding], plain[~padding], atol=1e-4)
    assert not torch.allclose(masked[padding], plain[padding], atol=1e-4)
