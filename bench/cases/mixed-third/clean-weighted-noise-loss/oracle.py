import torch


def run():
    from rainfield.fit import main

    torch.manual_seed(0)
    model = main().cpu()
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    assert all(p.grad.abs().sum() > 0 for p in run().parameters())
