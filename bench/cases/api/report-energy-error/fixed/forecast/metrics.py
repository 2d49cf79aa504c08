import numpy as np


def energy(load):
    """Integrates hourly load over the horizon."""
    return np.trapezoid(load, dx=1.0, axis=1)


def report(predicted, actual):
    errors = np.abs(predicted - actual)
    return {
        "mae": float(errors.mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "energy_error": float(np.abs(energy(predicted) - energy(actual)).mean()),
    }
