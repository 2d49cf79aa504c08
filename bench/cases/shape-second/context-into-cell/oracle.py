import torch


def works():
    import run

    model = run.main()
    assert model(torch.randint(1, 30, (3, 6)), torch.randint(1, 36, (3, 5))).shape == (3, 5, 36)


def intent():
    from nets.writer import Transliterator

    model = Transliterator()
    memory = torch.randn(2, 5, 16, requires_grad=True)
    model.writer(torch.tensor([1, 2]), torch.randn(2, 16), memory)[0].sum().backward()
    assert memory.grad.abs().sum() > 0
