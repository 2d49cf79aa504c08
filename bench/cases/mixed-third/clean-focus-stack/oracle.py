import torch


def run():
    from fit import main

    torch.manual_seed(0)
    model = main()
    assert all(p.isfinite().all() for p in model.parameters()), "weights are not finite"
    return model


def works():
    run()
