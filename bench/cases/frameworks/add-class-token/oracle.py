import jax.numpy as jnp


def works():
    from train import main

    assert jnp.isfinite(main()[1])


def intent():
    from train import main

    params = main()[0].params
    assert "token" in params and params["positions"].shape[1] in (16, 17)
