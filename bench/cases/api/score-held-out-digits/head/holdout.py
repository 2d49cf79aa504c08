from torch.utils.data import dataloader

from data import synthetic_digits
from evaluate import evaluate


def score_holdout(model, batch_size):
    loader = dataloader(synthetic_digits(24, seed=2), batch_size=batch_size)
    return evaluate(model, loader)
