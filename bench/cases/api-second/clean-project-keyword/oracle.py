import torch


def works():
    import run

    model = run.main()
    assert model(torch.randint(1, 30, (3, 6)), torch.randint(1, 36, (3, 5))).shape == (3, 5, 36)
