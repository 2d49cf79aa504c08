import numpy as np
import torch


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    from eta.route_net import RouteNet

    for n in (2, 5):
        assert RouteNet()(torch.arange(n), torch.arange(n), torch.randn(n, 3)).shape == (n,)


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    from eta.route_net import RouteNet

    model = RouteNet()
    model(torch.arange(4), torch.arange(4), torch.randn(4, 3)).sum().backward()
    assert all(p.grad is not None for p in model.parameters()) and model.conditions[0].out_features == 8
