import jax.numpy as jnp
import optax
from flax import nnx

from field.mlp import ImageField


@nnx.jit
def step(model, optimizer, points, colours):
    grads = nnx.grad(lambda m: jnp.mean((m(points) - colours) ** 2))(model)
    optimizer.update(model, grads)


def main(steps=1000):
    model = ImageField(octaves=3, width=20, rngs=nnx.Rngs(0))
    optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
    points = jnp.linspace(0, 1, 32).reshape(16, 2)
    colours = jnp.full((16, 3), 0.25)
    for _ in range(steps):
        step(model, optimizer, points, colours)
    return model


if __name__ == "__main__":
    main()
