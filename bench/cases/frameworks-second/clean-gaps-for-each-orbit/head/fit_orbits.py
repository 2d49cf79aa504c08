import jax
import jax.numpy as jnp

from orbit.dynamics import init_params, rollout


def loss(params, starts, gaps, observed):
    paths = jax.vmap(rollout, in_axes=(None, 0, 0))(params, starts, gaps)
    return jnp.mean((paths - observed) ** 2)


@jax.jit
def update(params, starts, gaps, observed):
    grads = jax.grad(loss)(params, starts, gaps, observed)
    return jax.tree.map(lambda weight, grad: weight - 0.05 * grad, params, grads)


def main(steps=400):
    params = init_params(jax.random.key(0))
    starts = jnp.ones((5, 4))
    gaps = jnp.full((5, 7), 0.1)
    observed = jnp.zeros((5, 7, 4))
    for _ in range(steps):
        params = update(params, starts, gaps, observed)
    return params


if __name__ == "__main__":
    main()
