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
    from charlm import CharLM, ModelConfig

    run()
    if hasattr(ModelConfig, "compact"):
        logits, _ = CharLM(ModelConfig.compact())(torch.randint(256, (3, 7)))
        assert logits.shape == (3, 7, 256)


def intent():
    from charlm import CharLM, ModelConfig

    assert CharLM(ModelConfig.compact()).blocks[0].attention.key_value.out_features == 64
