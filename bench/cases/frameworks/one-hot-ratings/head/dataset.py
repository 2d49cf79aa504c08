import numpy as np

from settings import MAX_LENGTH, NUM_RATINGS, VOCAB_SIZE


def load_reviews(count=16):
    """Returns token ids and one-hot ratings."""
    rng = np.random.default_rng(0)
    tokens = rng.integers(1, VOCAB_SIZE, size=(count, MAX_LENGTH))
    ratings = rng.integers(0, NUM_RATINGS, size=count)
    return tokens, np.eye(NUM_RATINGS, dtype="float32")[ratings]
