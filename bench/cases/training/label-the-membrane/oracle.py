import runpy

import torch


def train():
    """Trains for two steps and returns the model."""
    torch.manual_seed(0)
    return runpy.run_path("train.py")["train"](samples=4, batch_size=2)


def run():
    image, mask = runpy.run_path("discs.py")["Discs"](1)[0]
    assert train()(image[None]).shape == (1, 3, *mask.shape)


def works():
    train()


def intent():
    assert runpy.run_path("discs.py")["Discs"](1)[0][1].max() == 3
