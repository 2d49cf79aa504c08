import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState

from vit.config import ViTConfig
from vit.model import ViT


def create_state(config, key):
    model = ViT(config)
    variables = model.init(key, jnp.ones((1, config.image_size, config.image_size, 3)))
    tx = optax.adam(5e-4)
    return TrainState.create(apply_fn=model.apply, params=variables["params"], tx=tx)


@jax.jit
def train_step(state, images, labels):
    def loss_fn(params):
        logits = state.apply_fn({"params": params}, images)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    loss, grads = jax.value_and_grad(loss_fn)(state.params)
    return state.apply_gradients(grads=grads), loss


def main(steps=2):
    config = ViTConfig()
    key = jax.random.key(0)
    state = create_state(config, key)
    images = jax.random.normal(key, (4, config.image_size, config.image_size, 3))
    labels = jnp.arange(4) % config.num_classes
    for _ in range(steps):
        state, loss = train_step(state, images, labels)
    return state, loss


if __name__ == "__main__":
    print(main()[1])
