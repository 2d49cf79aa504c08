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
    run()
