import torch


def run():
    from fit import main

    torch.manual_seed(0)
    model = main()
    assert all(p.isfinite().all() for p in model.parameters()), "weights are not finite"
    return model


def works():
    model = run()
    held = {p for g in model.trainer.optimizers[0].param_groups for p in g["params"]}
    assert all(p in held for p in model.parameters() if p.requires_grad), "a parameter is never updated"
