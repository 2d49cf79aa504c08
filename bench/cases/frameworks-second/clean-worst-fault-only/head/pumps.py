import numpy as np

FAULTS = ["cavitation", "imbalance", "bearing", "seal", "misalignment"]
BANDS = 18


def load_spectra(count):
    rng = np.random.default_rng(3)
    spectra = rng.normal(size=(count, BANDS)).astype("float32")
    labels = spectra[:, : len(FAULTS)].argmax(axis=1)
    return spectra, labels
