import numpy as np


def report(predicted, actual):
    errors = np.abs(predicted - actual)
    return {
        "mae": float(errors.mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
    }
