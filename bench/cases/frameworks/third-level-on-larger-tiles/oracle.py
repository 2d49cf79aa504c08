def train():
    from crackseg.train import train

    return train()


def works():
    model = train()
    assert model.output_shape == model.input_shape
