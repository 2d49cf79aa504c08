import keras
from keras import layers

from wafer.layers import Gain


class WaferAutoencoder(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.conv = layers.Conv2D(4, 3, strides=2, padding="same", activation="relu")
        self.flatten = layers.Flatten()
        self.to_code = layers.Dense(16)
        self.gain = Gain(10)
        self.from_code = layers.Dense(6 * 6 * 4, activation="relu")
        self.unflatten = layers.Reshape((6, 6, 4))
        self.deconv = layers.Conv2DTranspose(1, 3, strides=2, padding="same")

    def encode(self, maps):
        """Returns one code for each wafer map."""
        return self.gain(self.to_code(self.flatten(self.conv(maps))))

    def call(self, maps):
        return self.deconv(self.unflatten(self.from_code(self.encode(maps))))
