import torch


def works():
    from finetune import finetune

    assert finetune()(torch.ones(3, 7, dtype=torch.long)).shape == (3, 5)
