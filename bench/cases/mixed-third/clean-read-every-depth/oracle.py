import torch


def run():
    from main import fit
    from screen import rank

    torch.manual_seed(0)
    model = fit()
    assert len(rank(model)) == 4
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    run()
