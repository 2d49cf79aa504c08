import numpy as np

from settings import MAX_LENGTH, NUM_RATINGS, VOCAB_SIZE


def load_reviews(count=16):
    rng = np.random.default_rng(0)
    tokens = rng.integers(1, VOCAB_SIZE, size=(count, MAX_LENGTH))
    ratings = rng.integers(0, NUM_RATINGS, size=count)
    return tokens, ratings
