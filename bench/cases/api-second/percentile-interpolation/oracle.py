import torch


def works():
    import launch

    model = launch.TurbineVAE()
    model.training_step(next(iter(launch.make_loader())), 0).backward()
    assert model(torch.randn(3, 17))[0].shape == (3, 17)

    from monitor.alarms import threshold

    threshold([1, 2, 3, 10])


def intent():
    from monitor.alarms import threshold

    assert threshold([1, 2, 3, 10]) == 10
