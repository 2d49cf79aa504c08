import jax
import jax.numpy as jnp

STATE = 4
HIDDEN = 10


def init_params(key):
    first, second = jax.random.split(key)
    return {
        "inner": 0.3 * jax.random.normal(first, (STATE + 1, HIDDEN)),
        "outer": 0.3 * jax.random.normal(second, (HIDDEN, STATE)),
    }


def velocity(params, state, time):
    return jnp.tanh(jnp.append(state, time) @ params["inner"]) @ params["outer"]


def rollout(params, start, gaps):
    def advance(carry, gap):
        state, time = carry
        time = time + gap
        state = state + gap * velocity(params, state, time)
        return (state, time), state

    clock = jnp.zeros(())
    return jax.lax.scan(advance, (start, clock), gaps)[1]
