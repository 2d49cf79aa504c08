import jax.numpy as jnp


def works():
    from fit_orbits import main
    from orbit.dynamics import rollout

    assert rollout(main(steps=1), jnp.ones(4), jnp.ones(7)).shape == (7, 4)
