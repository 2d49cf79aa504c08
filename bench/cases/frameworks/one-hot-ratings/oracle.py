import runpy

import numpy as np


def train():
    return runpy.run_path("train.py", run_name="__main__")


def works():
    script = train()
    assert np.isfinite(script["history"].history["loss"]).all()
    assert len(script["model"](script["tokens"][:5]).shape) == 2


def intent():
    assert train()["ratings"].shape == (16, 3)
