import jax
import jax.numpy as jnp

FEATURES = 5
HIDDEN = 24
OUTPUTS = 2


def init_params(key):
    keys = jax.random.split(key, 3)
    return {
        "input": 0.1 * jax.random.normal(keys[0], (FEATURES, HIDDEN)),
        "recurrent": 0.05 * jax.random.normal(keys[1], (HIDDEN, HIDDEN)),
        "bias": jnp.zeros(HIDDEN),
        "readout": 0.1 * jax.random.normal(keys[2], (HIDDEN, OUTPUTS)),
    }
