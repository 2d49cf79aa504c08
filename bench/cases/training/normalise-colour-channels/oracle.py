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


def works():
    run()


def intent():
    images, _ = next(iter(train()["loader"]))
    assert images.min() < -1
