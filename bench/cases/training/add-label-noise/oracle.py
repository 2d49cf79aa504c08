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
    from basket.shoppers import simulate_batch

    batch = simulate_batch(2000)
    likes = batch["candidate"] % 3 == batch["history"][:, 0] % 3
    assert (batch["bought"].bool() != likes).any()
