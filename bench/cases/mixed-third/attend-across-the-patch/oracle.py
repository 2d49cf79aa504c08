import torch


def run():
    from rainfield.fit import main

    torch.manual_seed(0)
    model = main().cpu()
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    net = run().net.eval()
    x, t = torch.randn(3, 2, 20, 20), torch.arange(3)
    assert torch.allclose(net(x, t)[:1], net(x[:1], t[:1]), atol=1e-4), "patches see each other"


def intent():
    assert all(p.grad is not None for p in run().net.far.attn.parameters())
