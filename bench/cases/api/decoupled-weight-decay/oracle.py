import torch


def works():
    from finetune import finetune

    assert finetune()(torch.ones(3, 7, dtype=torch.long)).shape == (3, 5)


def intent():
    from intents.optimization import build_optimizer

    optimizer, _ = build_optimizer(torch.nn.Linear(2, 2), 0.1, 10)
    assert isinstance(optimizer, torch.optim.AdamW) and optimizer.defaults["weight_decay"] == 0.05
