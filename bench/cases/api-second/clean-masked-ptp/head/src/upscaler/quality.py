import numpy as np


def psnr(restored, truth):
    error = np.mean((restored - truth) ** 2)
    return float(-10 * np.log10(error + 1e-12))


def contrast(image):
    valid = np.ma.masked_greater_equal(image, 1.0)
    return float(valid.ptp())
