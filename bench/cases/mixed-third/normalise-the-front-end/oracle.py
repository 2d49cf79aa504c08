import torch


def run():
    from run_train import main

    torch.manual_seed(0)
    net = main()
    assert all(p.isfinite().all() for p in net.parameters())
    return net


def works():
    net = run().eval()
    x = torch.randn(2, 30, 13)
    y = x.clone()
    y[:, 20:] = 3 * y[:, 20:] + 2
    assert torch.allclose(net(x)[:, :20], net(y)[:, :20], atol=1e-5), "early frames depend on later ones"


def intent():
    front = run().front.eval()
    x = 50 * torch.randn(2, 30, 13)
    assert torch.allclose(front(x), front(4 * x), atol=0.1)
