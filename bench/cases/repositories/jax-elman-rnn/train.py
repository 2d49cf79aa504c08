import jax
import jax.numpy as jnp

from params import FEATURES, OUTPUTS, init_params
from rnn import predict_batch


def loss_fn(params, sequences, targets):
    return jnp.mean((predict_batch(params, sequences) - targets) ** 2)


@jax.jit
def update(params, sequences, targets):
    grads = jax.grad(loss_fn)(params, sequences, targets)
    return jax.tree.map(lambda value, grad: value - 0.1 * grad, params, grads)


def main(steps=2):
    params = init_params(jax.random.key(0))
    sequences = jax.random.normal(jax.random.key(1), (4, 9, FEATURES))
    targets = sequences[:, -1, :OUTPUTS]
    for _ in range(steps):
        params = update(params, sequences, targets)
    return params


if __name__ == "__main__":
    main()
