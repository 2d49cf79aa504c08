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


def intent():
    from movelm.games import PAD, collate

    _, nxt = collate([torch.arange(1, 9), torch.arange(1, 7)])
    assert all(v in (PAD, -100) for v in nxt[:, :2].flatten().tolist()) and nxt[0, 2] == 4
