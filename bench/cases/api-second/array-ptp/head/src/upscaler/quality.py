import numpy as np


def psnr(restored, truth):
    error = np.mean((restored - truth) ** 2)
    return float(-10 * np.log10(error + 1e-12))


def error_map(restored, truth):
    error = np.asarray(restored - truth, dtype=np.float32)
    spread = error.ptp(axis=(1, 2), keepdims=True)
    return (error - error.min(axis=(1, 2), keepdims=True)) / spread
