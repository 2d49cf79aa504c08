import torch


def works():
    import run

    model = run.main()
    assert model(torch.randint(1, 30, (3, 6)), torch.randint(1, 36, (3, 5))).shape == (3, 5, 36)

    from distil import distillation_loss

    student, teacher = torch.randn(3, 5), torch.randn(3, 5)
    assert distillation_loss(student, teacher) >= 0
