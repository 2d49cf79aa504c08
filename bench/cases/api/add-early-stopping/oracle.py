import runpy
import sys

import torch


def train():
    sys.argv = ["train.py"]
    return runpy.run_path("train.py", run_name="__main__")


def works():
    script = train()
    assert script["metrics"]["loss"] > 0
    assert script["model"](torch.randn(3, 1, 28, 28)).shape == (3, 10)


def intent():
    from stopping import EarlyStopping

    assert EarlyStopping(2).best == float("inf")
