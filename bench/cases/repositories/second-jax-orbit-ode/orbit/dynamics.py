import jax
import jax.numpy as jnp

STATE = 4
HIDDEN = 10


def init_params(key):
    first, second = jax.random.split(key)
    return {
        "inner": 0.3 * jax.random.normal(first, (STATE, HIDDEN)),
        "outer": 0.3 * jax.random.normal(second, (HIDDEN, STATE)),
    }


def velocity(params, state):
    return jnp.tanh(state @ params["inner"]) @ params["outer"]


def rollout(params, start, gaps):
    def advance(state, gap):
        state = state + gap * velocity(params, state)
        return state, state

    return jax.lax.scan(advance, start, gaps)[1]
