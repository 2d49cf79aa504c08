import torch


def run():
    from rainfield.fit import main

    torch.manual_seed(0)
    model = main().cpu()
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    net = run().net.to("meta")
    net(torch.empty(3, 2, 20, 20, device="meta"), torch.arange(3, device="meta"))


def intent():
    assert run().net.time.freqs.shape == (14,)
