import torch


def run():
    from rainfield.fit import main

    torch.manual_seed(0)
    model = main().cpu()
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    run()


def intent():
    net = run().net
    x, t = torch.randn(3, 2, 20, 20), torch.arange(3)
    assert net.self_cond and net.stem.in_channels == 4
    assert not torch.allclose(net(x, t), net(x, t, x))
