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


def intent():
    net = trained()
    net.zero_grad()
    net(torch.rand(2, 3, 16, 24)).sum().backward()
    assert all(net.gates[level].weight.grad.abs().sum() > 0 for level in ("fine", "middle"))
