import runpy
import tempfile

import numpy as np
import torch


def train():
    """Trains for two steps of five made-up sales and returns the model."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        rows = np.random.default_rng(0).uniform(1, 100, (10, 9))
        np.savetxt(f"{folder}/sales.csv", rows, delimiter=",", header="columns")
        return runpy.run_path("fit.py")["fit"](f"{folder}/sales.csv", epochs=1, batch_size=5)


def works():
    _, spread = train().eval().predict_with_spread(torch.randn(4, 8))
    assert (spread > 0).all()
