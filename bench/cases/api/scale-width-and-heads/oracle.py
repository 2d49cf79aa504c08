import torch


def train():
    from charlm.train import train

    return train()


def works():
    from charlm.sample import generate

    assert generate(train(), torch.zeros(3, 2, dtype=torch.long), steps=4).shape == (3, 6)
