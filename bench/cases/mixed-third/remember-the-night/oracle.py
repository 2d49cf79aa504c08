import torch


def run():
    from run_train import main

    torch.manual_seed(0)
    net = main()
    assert all(p.isfinite().all() for p in net.parameters())
    return net


def works():
    run()


def intent():
    net = run().eval()
    net.new_night()
    x = torch.randn(6, 30, 13)
    assert not torch.allclose(net(x), net(x))
