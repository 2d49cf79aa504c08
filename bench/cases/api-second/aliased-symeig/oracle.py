import torch


def works():
    from peptide.learn import learn
    from peptide.settings import Settings

    cfg = Settings()
    model = learn(cfg)
    tokens = torch.randint(1, cfg.alphabet, (5, cfg.length))
    assert model(tokens, tokens == 0).shape == (5, cfg.families)

    from peptide.analysis import main_variance

    points = torch.tensor([[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    main_variance(points)


def intent():
    from peptide.analysis import main_variance

    points = torch.tensor([[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    share, axis = main_variance(points)
    assert abs(share - 0.8) < 1e-5 and abs(axis[0].abs() - 1) < 1e-5
