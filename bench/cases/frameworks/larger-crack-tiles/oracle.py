def train():
    from crackseg.train import train

    return train()


def works():
    model = train()
    assert model.output_shape == model.input_shape


def intent():
    model = train()
    assert model.input_shape[1] >= 20 and model.layers[1].filters == 6
