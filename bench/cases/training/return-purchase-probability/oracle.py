import torch


def train():
    """Trains for two steps and returns the model."""
    import basket.train

    torch.manual_seed(0)
    return basket.train.train(steps=2, batch_size=32).cpu()


def assert_loss_gets_what_it_expects():
    """Losses for logits must not get probabilities, and nll_loss must get log-probabilities."""

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            if func.__name__ in ("cross_entropy", "binary_cross_entropy_with_logits"):
                assert args[0].min() < 0 or args[0].max() > 1, "the loss gets probabilities"
            if func.__name__ == "nll_loss":
                assert args[0].logsumexp(dim=1).abs().max() < 1e-3, "the loss gets no log-probabilities"
            return func(*args, **(kwargs or {}))

    with Watch():
        train()


def works():
    assert_loss_gets_what_it_expects()


def intent():
    assert sum(isinstance(layer, torch.nn.Linear) for layer in train().scorer) == 3
