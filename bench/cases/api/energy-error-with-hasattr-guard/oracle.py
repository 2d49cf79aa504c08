import numpy as np


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()
