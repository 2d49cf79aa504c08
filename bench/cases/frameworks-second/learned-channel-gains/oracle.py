def works():
    from molecules.train import main, toy_batch

    state = main(steps=1)
    assert state.apply_fn({"params": state.params}, *toy_batch(3)[:2]).shape == (3,)


def intent():
    from molecules.train import main

    gains = main(steps=1).params["gains"]
    assert gains.shape == (12,) and (gains != 1).any()
