import torch


def train():
    from roadseg.train import train

    return train()


def works():
    assert train()(torch.randn(3, 3, 32, 32)).shape == (3, 2, 32, 32)


def intent():
    pool = train().pool
    assert (pool.kernel_size, pool.stride, pool.padding) == (3, 2, 1)
