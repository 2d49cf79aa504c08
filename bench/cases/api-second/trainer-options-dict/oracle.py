import torch


def works():
    import launch

    model = launch.TurbineVAE()
    model.training_step(next(iter(launch.make_loader())), 0).backward()
    assert model(torch.randn(3, 17))[0].shape == (3, 17)

    launch.make_trainer()


def intent():
    import launch

    trainer = launch.make_trainer()
    assert trainer.gradient_clip_val == 0.5 and trainer.max_epochs == 5
    assert trainer.strategy.root_device.type == "cpu"
