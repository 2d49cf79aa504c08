import torch


def run():
    from movelm.train import train

    torch.manual_seed(0)
    model = train().eval()
    moves = torch.randint(1, 90, (3, 11))
    logits = model(moves)
    assert logits.shape == (3, 11, 90) and logits.isfinite().all()
    assert torch.allclose(logits[:, :6], model(moves[:, :6]), atol=1e-3)
    return model


def works():
    from movelm import Config, ResultPredictor

    band = torch.arange(5)
    out = ResultPredictor(Config())(torch.randint(1, 90, (5, 9)), band, band)
    assert out.shape == (5, 3)
    out.sum().backward()


def intent():
    from movelm import Config, ResultPredictor

    model, moves, band = ResultPredictor(Config()), torch.randint(1, 90, (5, 9)), torch.arange(5)
    out = model(moves, band, band)
    assert not torch.allclose(out, model(moves, band + 1, band))
    assert not torch.allclose(out, model(moves, band, band + 1))
