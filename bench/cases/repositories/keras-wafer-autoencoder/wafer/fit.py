import numpy as np

from wafer.autoencoder import WaferAutoencoder


def fit(epochs=1):
    maps = np.random.default_rng(0).random((8, 12, 12, 1), dtype=np.float32)
    model = WaferAutoencoder()
    model.compile(optimizer="adam", loss="mse")
    model.fit(maps, maps, batch_size=4, epochs=epochs, verbose=0)
    return model


if __name__ == "__main__":
    fit().summary()
