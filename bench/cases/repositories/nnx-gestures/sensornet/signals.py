import jax

SAMPLES = 20
AXES = 3
GESTURES = 7


def random_batch(key, size=4):
    signal_key, label_key = jax.random.split(key)
    signals = jax.random.normal(signal_key, (size, SAMPLES, AXES))
    return signals, jax.random.randint(label_key, (size,), 0, GESTURES)
