import jax.numpy as jnp


def works():
    from fit_image import main

    assert main(steps=1)(jnp.ones((5, 2))).shape == (5, 3)


def intent():
    from field.encoding import encode

    assert encode(jnp.ones((5, 2)), 3).shape == (5, 14)
