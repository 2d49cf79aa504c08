import numpy as np

SENSORS = 3
WINDOW = 16
HORIZON = 4


def load_readings(hours=60):
    time = np.arange(hours)[:, None]
    noise = np.random.default_rng(0).normal(scale=0.1, size=(hours, SENSORS))
    return np.sin(time / 4 + np.arange(SENSORS)) + noise


def make_windows(readings):
    starts = range(len(readings) - WINDOW - HORIZON)
    inputs = np.stack([readings[i : i + WINDOW] for i in starts])
    targets = np.stack([readings[i + WINDOW : i + WINDOW + HORIZON, 0] for i in starts])
    return inputs.astype(np.float32), targets.astype(np.float32)
