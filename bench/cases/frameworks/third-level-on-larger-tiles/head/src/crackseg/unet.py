import keras
from keras import layers

from crackseg.blocks import down, up


def build_unet(tile_size, filters):
    tiles = keras.Input((tile_size, tile_size, 1))
    x, fine = down(tiles, filters)
    x, coarse = down(x, 2 * filters)
    x, coarsest = down(x, 4 * filters)
    x = layers.Conv2D(8 * filters, 3, padding="same", activation="relu")(x)
    x = up(x, coarsest, 4 * filters)
    x = up(x, coarse, 2 * filters)
    x = up(x, fine, filters)
    return keras.Model(tiles, layers.Conv2D(1, 1, activation="sigmoid")(x), name="crack_unet")
