import runpy

import numpy as np


def train():
    return runpy.run_path("train.py", run_name="__main__")


def works():
    script = train()
    assert np.isfinite(script["history"].history["loss"]).all()
    assert len(script["model"](script["tokens"][:5]).shape) == 2
    from baseline import build_baseline

    assert build_baseline()(script["tokens"][:5]).shape == (5, 3)


def intent():
    from baseline import build_baseline

    model, tokens = build_baseline(), np.arange(10)[None]
    table, kernel, bias = model.get_weights()
    scores = np.exp(table[tokens].mean(axis=1) @ kernel + bias)
    assert np.allclose(model(tokens), scores / scores.sum(), atol=1e-5)
