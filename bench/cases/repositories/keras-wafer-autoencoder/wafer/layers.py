import keras


class Gain(keras.layers.Layer):
    """Multiplies each feature by a learned factor."""

    def __init__(self, features, **kwargs):
        super().__init__(**kwargs)
        self.factors = self.add_weight(shape=(features,), initializer="ones", name="factors")

    def call(self, x):
        return x * self.factors
