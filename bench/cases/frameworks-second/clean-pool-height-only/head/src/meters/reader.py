import keras
from keras import layers


def build_reader(height, width, filters, symbols):
    """Reads a strip of dial digits column by column."""
    strip = keras.Input((width, height, 1), name="strip")
    x = strip
    for stage, count in enumerate(filters):
        x = layers.Conv2D(count, 3, padding="same", activation="relu")(x)
        x = layers.MaxPooling2D((2, 2) if stage < 2 else (1, 2))(x)
    columns = layers.Reshape((width // 4, -1))(x)
    columns = layers.Conv1D(12, 3, padding="same", activation="relu")(columns)
    return keras.Model(strip, layers.Dense(symbols)(columns), name="reader")
