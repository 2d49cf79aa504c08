import runpy
import sys
import tempfile

import numpy as np
import torch


def train(arch="small"):
    """Runs the script for two steps on made-up images and returns its globals."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        images = np.random.default_rng(0).integers(0, 256, (10, 32, 32, 3), dtype=np.uint8)
        np.savez(f"{folder}/train.npz", images=images, labels=np.arange(10))
        sys.argv = ["train.py", "--data", folder, "--arch", arch, "--out", f"{folder}/model.pt"]
        sys.argv += ["--epochs", "1", "--batch-size", "5"]
        return runpy.run_path("train.py", run_name="__main__")


def run():
    for arch in ("small", "lenet"):
        script = train(arch)
        images, _ = next(iter(script["loader"]))
        assert script["model"](images).shape == (5, 10)


def assert_loss_gets_what_it_expects():
    """Losses for logits must not get probabilities, and nll_loss must get log-probabilities."""

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            if func.__name__ in ("cross_entropy", "binary_cross_entropy_with_logits"):
                assert args[0].min() < 0 or args[0].max() > 1, "the loss gets probabilities"
            if func.__name__ == "nll_loss":
                assert args[0].logsumexp(dim=1).abs().max() < 1e-3, "the loss gets no log-probabilities"
            return func(*args, **(kwargs or {}))

    with Watch():
        train()


def works():
    assert_loss_gets_what_it_expects()
    run()
