import jax.numpy as jnp


def works():
    from train import main

    assert jnp.isfinite(main()[1])
