import jax
from flax import nnx


def train():
    from train import main

    return main()


def works():
    from sensornet.signals import random_batch

    signals, _ = random_batch(jax.random.key(0), size=3)
    assert train()(signals).shape == (3, 7)
    from sensornet.pooled import PooledNet

    assert PooledNet(rngs=nnx.Rngs(0))(signals).shape == (3, 7)


def intent():
    from sensornet.pooled import PooledNet

    model = PooledNet(rngs=nnx.Rngs(0))
    assert model.head.in_features == 2 * model.conv.out_features
