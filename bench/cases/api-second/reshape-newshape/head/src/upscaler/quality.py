import numpy as np


def psnr(restored, truth):
    error = np.mean((restored - truth) ** 2)
    return float(-10 * np.log10(error + 1e-12))


def worst_image(restored, truth):
    errors = np.reshape(
        np.square(restored - truth),
        newshape=(len(truth), -1),
    )
    return int(errors.mean(axis=1).argmax())
