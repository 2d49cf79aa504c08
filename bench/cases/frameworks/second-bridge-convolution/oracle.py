def train():
    from crackseg.train import train

    return train()


def works():
    model = train()
    assert model.output_shape == model.input_shape


def intent():
    convs = [layer for layer in train().layers if type(layer).__name__ == "Conv2D"]
    assert [conv.kernel_size for conv in convs if conv.filters == 16] == [(3, 3)] * 2
