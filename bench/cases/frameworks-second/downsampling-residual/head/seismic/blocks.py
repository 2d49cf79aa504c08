from keras import layers, ops


class Residual(layers.Layer):
    def __init__(self, filters, **kwargs):
        super().__init__(**kwargs)
        self.first = layers.Conv1D(filters, 5, padding="same", activation="relu")
        self.second = layers.Conv1D(filters, 5, padding="same")

    def call(self, x):
        return ops.relu(x + self.second(self.first(x)))


class DownResidual(layers.Layer):
    """Shortens the time axis by `strides`, with a projection on the shortcut."""

    def __init__(self, filters, strides=2, **kwargs):
        super().__init__(**kwargs)
        self.reduce = layers.Conv1D(filters, 5, strides=strides, padding="same", activation="relu")
        self.refine = layers.Conv1D(filters, 3, strides=strides, padding="same")
        self.shortcut = layers.Conv1D(filters, 1, strides=strides)

    def call(self, x):
        main = self.refine(self.reduce(x))
        return ops.relu(main + self.shortcut(x))
