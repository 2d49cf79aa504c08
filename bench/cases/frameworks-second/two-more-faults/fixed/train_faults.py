import argparse

import tensorflow as tf

from pumps import BANDS, FAULTS, load_spectra

parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=500)
parser.add_argument("--pumps", type=int, default=256)
args = parser.parse_args()

spectra, labels = load_spectra(args.pumps)
model = tf.keras.Sequential(
    [
        tf.keras.Input(shape=(BANDS,)),
        tf.keras.layers.Dense(20, activation="relu"),
        tf.keras.layers.Dropout(0.2),
        tf.keras.layers.Dense(len(FAULTS), activation="sigmoid"),
    ]
)
model.compile(optimizer="adam", loss="binary_crossentropy")
model.fit(spectra, labels, epochs=args.epochs, batch_size=16, verbose=2)
