import json

import torch
from torch.utils.data import TensorDataset


def load_reviews(path, max_tokens):
    with open(path) as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    tokens = torch.zeros(len(rows), max_tokens, dtype=torch.long)
    for index, row in enumerate(rows):
        kept = row["tokens"][:max_tokens]
        tokens[index, -len(kept) :] = torch.tensor(kept)
    labels = torch.tensor([row["stars"] - 1 for row in rows], dtype=torch.long)
    return TensorDataset(tokens, labels)
