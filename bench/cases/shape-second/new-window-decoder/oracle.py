import torch


def works():
    import launch

    model = launch.TurbineVAE()
    model.training_step(next(iter(launch.make_loader())), 0).backward()
    assert model(torch.randn(3, 17))[0].shape == (3, 17)

    from monitor.windows import WindowDecoder

    for n in (2, 3):
        assert WindowDecoder()(torch.randn(n, 5)).shape == (n, 17, 16)


def intent():
    from monitor.windows import WindowDecoder

    assert WindowDecoder().unroll[0].in_channels == 24
