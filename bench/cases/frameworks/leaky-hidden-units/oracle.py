import jax.numpy as jnp


def train():
    from train import main

    return main()


def works():
    from rnn import predict_batch

    assert predict_batch(train(), jnp.ones((3, 7, 5))).shape == (3, 2)


def intent():
    from rnn import predict, predict_batch

    params, sequences = train(), jnp.ones((3, 7, 5))
    expected = predict(params, sequences[0], jnp.linspace(0.0, 0.9, 16))
    assert jnp.allclose(predict_batch(params, sequences)[0], expected, atol=1e-5)
