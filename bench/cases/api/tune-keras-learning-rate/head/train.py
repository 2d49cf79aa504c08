import tensorflow as tf
from tensorflow.keras import layers

from dataset import load_reviews
from settings import MAX_LENGTH, NUM_RATINGS, VOCAB_SIZE

EPOCHS = 1
LEARNING_RATE = 0.005

tokens, ratings = load_reviews()

model = tf.keras.Sequential(
    [
        tf.keras.Input(shape=(MAX_LENGTH,), dtype="int32"),
        layers.Embedding(VOCAB_SIZE, 8),
        layers.GRU(12),
        layers.Dropout(0.3),
        layers.Dense(NUM_RATINGS, activation="softmax"),
    ]
)
optimizer = tf.keras.optimizers.Adam(lr=LEARNING_RATE, clipnorm=1.0)
model.compile(
    optimizer=optimizer,
    loss="sparse_categorical_crossentropy",
    metrics=["accuracy"],
)
history = model.fit(tokens, ratings, batch_size=8, epochs=EPOCHS, verbose=2)
