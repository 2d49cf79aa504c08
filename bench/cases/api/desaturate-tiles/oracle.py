import torch


def train():
    from roadseg.train import train

    return train()


def works():
    assert train()(torch.randn(3, 3, 32, 32)).shape == (3, 2, 32, 32)


def intent():
    from roadseg.data import desaturate

    red = torch.tensor([1.0, 0.0, 0.0]).view(3, 1, 1)
    assert abs(desaturate(red)[1].item() - 0.1495) < 1e-3
