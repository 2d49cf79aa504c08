import jax
import optax
from flax import nnx

from sensornet.model import GestureNet
from sensornet.signals import GESTURES, random_batch


@nnx.jit
def train_step(model, optimizer, signals, labels):
    def loss_fn(model):
        return optax.softmax_cross_entropy_with_integer_labels(model(signals), labels).mean()

    loss, grads = nnx.value_and_grad(loss_fn)(model)
    optimizer.update(model, grads)
    return loss


def main(steps=2):
    model = GestureNet(GESTURES, rngs=nnx.Rngs(0))
    optimizer = nnx.Optimizer(model, optax.sgd(0.01), wrt=nnx.Param)
    for step in range(steps):
        print(train_step(model, optimizer, *random_batch(jax.random.key(step))))
    return model


if __name__ == "__main__":
    main()
