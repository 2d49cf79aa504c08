import numpy as np
import torch


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    from landcover.linknet import LightLinkNet

    for n in (2, 3):
        assert LightLinkNet()(torch.randn(n, 4, 32, 32)).shape == (n, 4, 32, 32)


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    from landcover.linknet import LightLinkNet

    model = LightLinkNet()
    model(torch.randn(2, 4, 32, 32)).sum().backward()
    assert all(p.grad is not None for p in model.parameters())
