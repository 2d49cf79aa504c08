import torch


def train():
    from charlm.train import train

    return train()


def works():
    from charlm.sample import generate

    assert generate(train(), torch.zeros(3, 2, dtype=torch.long), steps=4).shape == (3, 6)


def intent():
    from charlm.sample import generate

    torch.manual_seed(0)
    ids = generate(train(), torch.zeros(32, 1, dtype=torch.long), steps=1)
    assert ids.shape == (32, 2) and ids[:, 1].unique().numel() > 1
