import flax.linen as nn
import jax
import jax.numpy as jnp


def gather_neighbours(atoms, bonds):
    return bonds @ atoms / jnp.maximum(bonds.sum(-1, keepdims=True), 1)


class Solubility(nn.Module):
    width: int = 12
    rounds: int = 2

    @nn.compact
    def __call__(self, atoms, bonds):
        h = nn.Dense(self.width)(atoms)
        for _ in range(self.rounds):
            messages = jax.vmap(gather_neighbours)(h, bonds)
            h = h + nn.relu(nn.Dense(self.width)(messages))
        return nn.Dense(1)(h.mean(axis=1))[:, 0]
