import numpy as np


def reader():
    from meters.export import configured_reader

    return configured_reader()


def works():
    model = reader()
    scores = model(np.ones((3, *model.input_shape[1:]), "float32"))
    assert len(scores.shape) == 3 and scores.shape[0] == 3 and scores.shape[2] == 11
