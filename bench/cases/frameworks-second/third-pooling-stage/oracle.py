import numpy as np


def reader():
    from meters.export import configured_reader

    return configured_reader()


def works():
    model = reader()
    scores = model(np.ones((3, *model.input_shape[1:]), "float32"))
    assert len(scores.shape) == 3 and scores.shape[0] == 3 and scores.shape[2] == 11


def intent():
    model = reader()
    assert [layer.filters for layer in model.layers if type(layer).__name__ == "Conv2D"] == [4, 6, 8]
    assert model.input_shape == (None, 40, 16, 1) and model.output_shape[1] in (5, 10)
