import numpy as np


def train():
    from wafer.fit import fit

    return fit()


def works():
    assert tuple(train()(np.zeros((3, 12, 12, 1), "float32")).shape) == (3, 12, 12, 1)
