import jax


def train():
    from train import main

    return main()


def works():
    from sensornet.signals import random_batch

    signals, _ = random_batch(jax.random.key(0), size=3)
    assert train()(signals).shape == (3, 7)
