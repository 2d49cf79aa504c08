import jax.numpy as jnp


def train():
    from train import main

    return main()


def works():
    from rnn import predict_batch

    assert predict_batch(train(), jnp.ones((3, 7, 5))).shape == (3, 2)
