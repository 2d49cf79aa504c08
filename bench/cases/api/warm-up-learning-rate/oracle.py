import torch


def works():
    from finetune import finetune

    assert finetune()(torch.ones(3, 7, dtype=torch.long)).shape == (3, 5)


def intent():
    from intents.optimization import build_optimizer

    _, scheduler = build_optimizer(torch.nn.Linear(2, 2), 0.1, 100)
    assert [scheduler.lr_lambdas[0](step) for step in (5, 10, 100)] == [0.5, 1, 0]
