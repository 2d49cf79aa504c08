import jax
import jax.numpy as jnp


def predict(params, sequence, leak):
    """Reads one sequence of shape (time, features)."""

    def step(state, frame):
        fresh = jnp.tanh(frame @ params["input"] + state @ params["recurrent"] + params["bias"])
        state = leak * state + (1 - leak) * fresh
        return state, state

    last, _ = jax.lax.scan(step, jnp.zeros(16), sequence)
    return last @ params["readout"]


def predict_batch(params, sequences):
    leak = jnp.linspace(0.0, 0.9, params["bias"].size)  # each unit forgets at its own pace
    return jax.vmap(predict, in_axes=(None, 0, None))(params, sequences, leak)
