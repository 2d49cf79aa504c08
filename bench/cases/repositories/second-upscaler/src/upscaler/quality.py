import numpy as np


def psnr(restored, truth):
    error = np.mean((restored - truth) ** 2)
    return float(-10 * np.log10(error + 1e-12))
