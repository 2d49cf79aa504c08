import torch


def trained():
    from glucose.fit import fit, load_config

    torch.manual_seed(0)
    return fit({**load_config(), "epochs": 1}).eval()


def works():
    model = trained()
    history = torch.randn(2, 3, 36)
    other = history.clone()
    other[..., 20:] += 5
    assert model(history).shape == (2, 36)
    assert torch.allclose(model(history)[:, :20], model(other)[:, :20], atol=1e-5), "later readings change earlier ones"
