import runpy
import sys
import tempfile

import numpy as np
import torch


def train(*flags):
    """Runs the script for two steps on made-up digits and returns its globals."""
    torch.manual_seed(0)
    for name in ("options", "vae"):
        sys.modules.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        pixels = np.random.default_rng(0).integers(0, 256, (6, 28, 28), dtype=np.uint8)
        np.savez(f"{folder}/digits.npz", x=pixels, y=np.arange(4, 10))
        sys.argv = ["main.py", "--digits", f"{folder}/digits.npz", "--epochs", "1", "--batch", "3", *flags]
        return runpy.run_path("main.py", run_name="__main__")


def run(*flags):
    script = train(*flags)
    assert script["output"].shape == (3, 1, 28, 28)
    assert torch.isfinite(script["loss"])


def works():
    run()
