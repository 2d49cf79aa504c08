import torch


def trained():
    from train_depth import train

    torch.manual_seed(0)
    return train(batches=2).eval()


def works():
    net = trained()
    photo = torch.rand(2, 3, 16, 24)
    assert net(photo).isfinite().all(), "training made the weights NaN"
    restored = type(net)().eval()
    restored.load_state_dict(net.state_dict())
    assert torch.allclose(net(photo), restored(photo)), "the checkpoint does not hold every weight"
