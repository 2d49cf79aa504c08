import keras


class Gain(keras.layers.Layer):
    """Multiplies each feature by a learned factor."""

    def build(self, input_shape):
        self.factors = self.add_weight(shape=(input_shape[-1],), initializer="ones", name="factors")

    def call(self, x):
        return x * self.factors
