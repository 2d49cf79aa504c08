import numpy as np


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()


def intent():
    from forecast.metrics import energy

    assert np.allclose(energy(np.array([[1.0, 2.0, 5.0]])), [5.0])
