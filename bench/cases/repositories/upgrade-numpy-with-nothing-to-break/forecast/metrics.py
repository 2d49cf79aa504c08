import numpy as np


def report(predicted, actual):
    errors = np.abs(predicted - actual)
    scale = np.where(np.abs(actual) < 0.01, np.nan, np.abs(actual))
    return {
        "mae": float(errors.mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mape": float(np.nanmean(errors / scale)),
    }
