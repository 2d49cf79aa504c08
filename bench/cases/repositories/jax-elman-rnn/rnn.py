import jax
import jax.numpy as jnp


def predict(params, sequence):
    """Reads one sequence of shape (time, features)."""

    def step(state, frame):
        state = jnp.tanh(frame @ params["input"] + state @ params["recurrent"] + params["bias"])
        return state, state

    last, _ = jax.lax.scan(step, jnp.zeros(16), sequence)
    return last @ params["readout"]


def predict_batch(params, sequences):
    return jax.vmap(predict, in_axes=(None, 0))(params, sequences)
