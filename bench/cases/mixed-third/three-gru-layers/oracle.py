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
    assert run().gru.num_layers == 3
