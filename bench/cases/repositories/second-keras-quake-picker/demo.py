import numpy as np

from seismic.picker import QuakeDetector

if __name__ == "__main__":
    waveforms = np.random.default_rng(0).normal(size=(2, 48, 3)).astype("float32")
    print(QuakeDetector()(waveforms))
