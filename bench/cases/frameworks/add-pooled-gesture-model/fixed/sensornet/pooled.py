import jax.numpy as jnp
from flax import nnx

from sensornet.signals import AXES, GESTURES


class PooledNet(nnx.Module):
    """Takes recordings of any length, by keeping each feature's mean and peak."""

    def __init__(self, width: int = 10, *, rngs: nnx.Rngs):
        self.conv = nnx.Conv(AXES, width, kernel_size=(5,), rngs=rngs)
        self.head = nnx.Linear(2 * width, GESTURES, rngs=rngs)

    def __call__(self, signals):
        x = nnx.relu(self.conv(signals))
        pooled = jnp.concatenate([x.mean(axis=1), x.max(axis=1)], axis=-1)
        return self.head(pooled)
