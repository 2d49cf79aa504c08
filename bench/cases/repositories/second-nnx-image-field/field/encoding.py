import jax.numpy as jnp


def encode(points, octaves):
    angles = points[..., None] * (jnp.pi * 2.0 ** jnp.arange(octaves))
    angles = angles.reshape(*points.shape[:-1], -1)
    parts = [jnp.sin(angles), jnp.cos(angles)]
    return jnp.concatenate(parts, axis=-1)
