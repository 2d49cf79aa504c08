import jax
import jax.numpy as jnp


def train():
    from train import main

    return main()


def works():
    from sensornet.signals import random_batch

    signals, _ = random_batch(jax.random.key(0), size=3)
    assert train()(signals).shape == (3, 7)


def intent():
    assert train()(jnp.ones((2, 20, 6))).shape == (2, 7)
