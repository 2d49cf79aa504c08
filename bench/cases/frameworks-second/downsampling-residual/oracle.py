import numpy as np


def works():
    from seismic.picker import QuakeDetector

    assert tuple(QuakeDetector()(np.ones((3, 48, 3), "float32")).shape) == (3, 1)


def intent():
    from seismic.picker import QuakeDetector

    assert tuple(QuakeDetector().blocks[1](np.ones((3, 48, 6), "float32")).shape) == (3, 24, 12)
