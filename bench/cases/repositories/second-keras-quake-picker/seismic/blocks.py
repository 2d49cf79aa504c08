from keras import layers, ops


class Residual(layers.Layer):
    def __init__(self, filters, **kwargs):
        super().__init__(**kwargs)
        self.first = layers.Conv1D(filters, 5, padding="same", activation="relu")
        self.second = layers.Conv1D(filters, 5, padding="same")

    def call(self, x):
        return ops.relu(x + self.second(self.first(x)))
