import numpy as np

FAULTS = ["cavitation", "imbalance", "bearing", "seal"]
BANDS = 18


def load_spectra(count):
    rng = np.random.default_rng(3)
    spectra = rng.normal(size=(count, BANDS)).astype("float32")
    labels = (spectra[:, : len(FAULTS)] > 0.8).astype("float32")
    return spectra, labels
