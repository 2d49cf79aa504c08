import torch


def run():
    from main import fit
    from screen import rank

    torch.manual_seed(0)
    model = fit()
    assert len(rank(model)) == 4
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    run()


def intent():
    conv = run().convs[0]
    assert conv.W_gate.weight.grad.abs().sum() > 0
    H, A = torch.randn(1, 11, 32), torch.eye(11)[None]
    other = H.clone()
    other[:, 1:] += 1
    assert torch.allclose(conv(H, A)[:, 0], conv(other, A)[:, 0], atol=1e-5)
