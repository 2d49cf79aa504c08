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


def assert_no_outer_difference():
    """No step of training may compare every prediction with every target."""

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            shapes = [tuple(arg.shape) for arg in args if isinstance(arg, torch.Tensor)]
            if "loss" in func.__name__ or "sub" in func.__name__:
                assert not ((5,) in shapes and (5, 1) in shapes), "the loss broadcasts"
            return func(*args, **(kwargs or {}))

    with Watch():
        train()


def works():
    assert_no_outer_difference()


def intent():
    from regressor import PriceRegressor

    assert PriceRegressor(8, outputs=3)(torch.randn(4, 8)).shape == (4, 3)
