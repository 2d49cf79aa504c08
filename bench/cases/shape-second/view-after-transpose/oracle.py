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
    attention, x = model.eval().layers[0].attention, torch.randn(2, 14, 24)
    assert attention.drop.p == 0.1
    assert torch.allclose(attention(x.flip(1)), attention(x).flip(1), atol=1e-5)
