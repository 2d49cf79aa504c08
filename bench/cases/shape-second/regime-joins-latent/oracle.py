import torch


def works():
    import launch

    model = launch.TurbineVAE()
    model.training_step(next(iter(launch.make_loader())), 0).backward()
    assert model(torch.randn(3, 17))[0].shape == (3, 17)


def intent():
    from monitor.system import TurbineVAE

    model = TurbineVAE()
    model(torch.randn(3, 17))[0].sum().backward()
    assert model.regime.weight.grad.abs().sum() > 0 and model.hparams.latent == 5
