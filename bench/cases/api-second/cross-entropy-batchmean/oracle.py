import torch


def works():
    import run

    model = run.main()
    assert model(torch.randint(1, 30, (3, 6)), torch.randint(1, 36, (3, 5))).shape == (3, 5, 36)


def intent():
    import run

    made, real = [], torch.nn.CrossEntropyLoss
    torch.nn.CrossEntropyLoss = lambda **options: made.append(real(**options)) or made[-1]
    run.main()
    assert made[0].label_smoothing == 0.1 and made[0].reduction == "mean"
