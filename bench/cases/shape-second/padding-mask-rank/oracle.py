import torch


def works():
    from peptide.learn import learn
    from peptide.settings import Settings

    cfg = Settings()
    model = learn(cfg)
    tokens = torch.randint(1, cfg.alphabet, (5, cfg.length))
    assert model(tokens, tokens == 0).shape == (5, cfg.families)


def intent():
    from peptide.classifier import FamilyClassifier
    from peptide.settings import Settings

    model = FamilyClassifier(Settings())
    attention, x = model.layers[0].attention, torch.randn(3, 14, 24)
    padding = (torch.arange(14) >= 9).expand(3, 14)
    assert torch.allclose(attention(x, padding)[:, :9], attention(x[:, :9]), atol=1e-5)
