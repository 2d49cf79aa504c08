import jax.numpy as jnp


def works():
    from train import main

    assert jnp.isfinite(main()[1])


def intent():
    from train import main

    params = main()[0].params
    assert params["Conv_0"]["kernel"].shape == (2, 2, 3, 24) and params["positions"].shape == (1, 64, 24)
