import torch


def trained():
    from train import main

    torch.manual_seed(0)
    return main(steps=2).eval()


def works():
    model = trained()
    notes = torch.randint(0, 40, (3, 14))
    logits = model(notes)[0]
    assert torch.equal(logits, model(notes)[0]), "two evaluations differ"
    assert torch.allclose(logits[:1], model(notes[:1])[0], atol=1e-4), "a tune depends on the rest of its batch"
    assert torch.allclose(logits[:, :7], model(notes[:, :7])[0], atol=1e-4), "a note depends on later notes"


def intent():
    mixture = trained().layers[0].mlp
    mixture(torch.randn(2, 14, 24)).sum().backward()
    assert len(mixture.experts) == 5 and mixture.router.weight.grad.abs().sum() > 0
