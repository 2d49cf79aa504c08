import torch


def works():
    from peptide.learn import learn
    from peptide.settings import Settings

    cfg = Settings()
    model = learn(cfg)
    tokens = torch.randint(1, cfg.alphabet, (5, cfg.length))
    assert model(tokens, tokens == 0).shape == (5, cfg.families)

    from peptide.gradients import largest_gradient

    weight = torch.zeros(2, requires_grad=True)
    weight.grad = torch.tensor([3.0, -4.0])
    largest_gradient([weight])


def intent():
    from peptide.gradients import largest_gradient

    weight = torch.zeros(2, requires_grad=True)
    weight.grad = torch.tensor([3.0, -4.0])
    assert largest_gradient([weight]) == 4
