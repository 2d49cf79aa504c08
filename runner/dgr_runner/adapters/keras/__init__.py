"""Keras on any backend, and tf.keras."""
