import numpy as np

integrate = np.trapezoid if hasattr(np, "trapezoid") else np.trapz


def report(predicted, actual):
    errors = np.abs(predicted - actual)
    return {
        "mae": float(errors.mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "energy_error": float(np.abs(integrate(predicted - actual, axis=1)).mean()),
    }
