import torch


def train():
    """Trains for two steps and returns the model."""
    import basket.train

    torch.manual_seed(0)
    return basket.train.train(steps=2, batch_size=32).cpu()


def assert_finite(model):
    assert all(torch.isfinite(weight).all() for weight in model.parameters()), "training made weights NaN"


def works():
    assert_finite(train())


def intent():
    model, history, candidate = train(), torch.tensor([[4, 9, 0, 0]]), torch.tensor([7])
    assert torch.allclose(model(history, candidate), model(history[:, :2], candidate), atol=1e-5)
