import tensorflow as tf
from tensorflow.keras import layers

from dataset import load_reviews
from settings import MAX_LENGTH, NUM_RATINGS, VOCAB_SIZE

EPOCHS = 1

tokens, ratings = load_reviews()

model = tf.keras.Sequential(
    [
        tf.keras.Input(shape=(MAX_LENGTH,), dtype="int32"),
        layers.Embedding(VOCAB_SIZE, 8),
        layers.GRU(12),
        layers.Dropout(0.2),
        layers.Dense(NUM_RATINGS, activation="softmax"),
    ]
)
model.compile(
    optimizer="adam",
    loss=tf.keras.losses.CategoricalCrossentropy(label_smoothing=0.1),
    metrics=["accuracy"],
)
history = model.fit(tokens, ratings, batch_size=8, epochs=EPOCHS, verbose=2)
