import numpy as np
import torch


def mirrored_sprites(count, seed=0):
    """Random 16x16 sprites with left-right symmetry, in [-1, 1]."""
    half = np.random.default_rng(seed).integers(0, 2, (count, 3, 16, 8))
    whole = np.concatenate([half, half[..., ::-1]], axis=-1)
    return torch.tensor(whole * 2 - 1, dtype=torch.float32)
