import numpy as np
import torch


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    from vit import SignViT

    for n in (2, 3):
        assert SignViT()(torch.randn(n, 3, 32, 32)).shape == (n, 43)


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    from vit import SignViT

    model = SignViT()
    model(torch.randn(2, 3, 32, 32)).sum().backward()
    assert model.cls.grad is not None and model.pos.grad is not None
