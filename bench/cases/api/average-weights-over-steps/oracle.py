import jax.numpy as jnp


def works():
    from train import main

    assert jnp.isfinite(main()[1])


def intent():
    from train import update_average

    assert abs(update_average({"w": 1.0}, {"w": 0.0})["w"] - 0.9) < 1e-6
