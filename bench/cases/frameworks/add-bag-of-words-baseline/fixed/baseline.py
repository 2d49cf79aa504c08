import tensorflow as tf
from tensorflow.keras import layers

from settings import MAX_LENGTH, NUM_RATINGS, VOCAB_SIZE


def build_baseline(width=8):
    tokens = tf.keras.Input(shape=(MAX_LENGTH,), dtype="int32")
    embedded = layers.Embedding(VOCAB_SIZE, width)(tokens)
    pooled = tf.keras.ops.mean(embedded, axis=1)
    return tf.keras.Model(tokens, layers.Dense(NUM_RATINGS, activation="softmax")(pooled))


if __name__ == "__main__":
    build_baseline().summary()
