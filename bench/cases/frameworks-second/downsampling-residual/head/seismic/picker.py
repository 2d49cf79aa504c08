import keras
from keras import layers

from seismic.blocks import DownResidual, Residual


class QuakeDetector(keras.Model):
    def __init__(self, filters=6, **kwargs):
        super().__init__(**kwargs)
        self.stem = layers.Conv1D(filters, 7, padding="same")
        self.blocks = [Residual(filters), DownResidual(2 * filters), Residual(2 * filters)]
        self.pool = layers.GlobalMaxPooling1D()
        self.verdict = layers.Dense(1)

    def call(self, waveform):
        x = self.stem(waveform)
        for block in self.blocks:
            x = block(x)
        return self.verdict(self.pool(x))
