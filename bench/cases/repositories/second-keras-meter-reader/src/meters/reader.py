import keras
from keras import layers


def build_reader(height, width, filters, symbols):
    """Reads a strip of dial digits column by column."""
    strip = keras.Input((width, height, 1), name="strip")
    x = strip
    for count in filters:
        x = layers.Conv2D(count, 3, padding="same", activation="relu")(x)
        x = layers.MaxPooling2D()(x)
    columns = layers.Reshape((width // 4, (height // 4) * filters[-1]))(x)
    columns = layers.Conv1D(12, 3, padding="same", activation="relu")(columns)
    return keras.Model(strip, layers.Dense(symbols)(columns), name="reader")
