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
    import movelm.model as m

    model, sizes, angles = run(), [], m.angles
    m.angles = lambda n, dim, *a, **k: sizes.append(dim) or angles(n, dim, *a, **k)
    model(torch.ones(2, 5, dtype=torch.long))
    assert set(sizes) == {6}
