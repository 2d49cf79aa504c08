import torch


def run():
    from fit import main

    torch.manual_seed(0)
    model = main()
    assert all(p.isfinite().all() for p in model.parameters()), "weights are not finite"
    return model


def works():
    run()


def intent():
    from pollen.objectives import pair_loss

    loss = pair_loss(torch.tensor([[0.0, 0.0], [0.5, 0.0]]), torch.arange(2), 1.5)
    assert abs(loss.item() - 0.5) < 1e-2
