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


def assert_causal(predict, sequence, other):
    """Outputs for the first five steps must not depend on later steps."""
    altered = torch.cat([sequence[:, :5], other[:, 5:]], dim=1)
    assert torch.allclose(predict(sequence)[:, :5], predict(altered)[:, :5], atol=1e-5), "the model sees the future"


def works():
    model = train().eval()
    assert_causal(lambda tokens: model(tokens)[0], torch.randint(256, (2, 12)), torch.randint(256, (2, 12)))
    logits, _ = train().to("meta")(torch.zeros(2, 12, dtype=torch.long, device="meta"))
    assert logits.shape == (2, 12, 256)
