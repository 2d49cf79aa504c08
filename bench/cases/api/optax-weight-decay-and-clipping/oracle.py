import jax
import jax.numpy as jnp


def works():
    from train import main

    assert jnp.isfinite(main()[1])


def intent():
    from train import create_state
    from vit.config import ViTConfig

    tx, params = create_state(ViTConfig(), jax.random.key(0)).tx, jnp.ones(1)
    updates, _ = tx.update(jnp.zeros(1), tx.init(params), params)
    assert jnp.allclose(updates, -2e-3 * 0.05)
