import torch


def works():
    from upscaler.fit import fit, load_config

    model, _ = fit(load_config())
    assert model(torch.rand(5, 3, 8, 14)).shape == (5, 3, 8 * model.scale, 14 * model.scale)

    import numpy as np

    from upscaler import quality

    assert quality.area_under([1, 1], [0, 2]) == 2
