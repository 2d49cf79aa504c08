import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState

from molecules.network import Solubility


def toy_batch(size=4):
    return jnp.ones((size, 9, 5)), jnp.ones((size, 9, 9)), jnp.zeros(size)


@jax.jit
def train_step(state, atoms, bonds, measured):
    def loss(params):
        return optax.l2_loss(state.apply_fn({"params": params}, atoms, bonds), measured).mean()

    return state.apply_gradients(grads=jax.grad(loss)(state.params))


def main(steps=200):
    model = Solubility()
    atoms, bonds, measured = toy_batch()
    params = model.init(jax.random.key(1), atoms, bonds)["params"]
    state = TrainState.create(apply_fn=model.apply, params=params, tx=optax.sgd(0.01))
    for _ in range(steps):
        state = train_step(state, atoms, bonds, measured)
    return state


if __name__ == "__main__":
    main()
