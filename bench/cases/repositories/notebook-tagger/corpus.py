import torch

VOCAB_SIZE = 30
NUM_TAGS = 6


def sample_sentences(count=4, length=9):
    return torch.randint(VOCAB_SIZE, (count, length)), torch.randint(NUM_TAGS, (count, length))
