import numpy as np


def psnr(restored, truth):
    error = np.mean((restored - truth) ** 2)
    return float(-10 * np.log10(error + 1e-12))


def area_under(scores, levels):
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        return np.trapezoid(scores, levels)
    return np.trapz(scores, levels)
