import torch


def train():
    from roadseg.train import train

    return train()


def works():
    assert train()(torch.randn(3, 3, 32, 32)).shape == (3, 2, 32, 32)


def intent():
    from roadseg.data import build_transform

    assert [t.fill for t in build_transform().transforms if hasattr(t, "fill")] == [0.5]
