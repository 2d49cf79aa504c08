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
    z = run()(torch.rand(3, 3, 28, 28))
    assert z.shape == (3, 16) and torch.allclose(z.norm(dim=1), torch.ones(3), atol=1e-4)
