import numpy as np


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()


def intent():
    from forecast.series import load_readings, make_windows

    inputs, _ = make_windows(load_readings())
    assert np.allclose(inputs.mean(axis=1), 0, atol=1e-5)
