import torch


def works():
    from upscaler.fit import fit, load_config

    model, _ = fit(load_config())
    assert model(torch.rand(5, 3, 8, 14)).shape == (5, 3, 8 * model.scale, 14 * model.scale)

    import numpy as np

    from upscaler import quality

    assert quality.contrast(np.array([0.25, 0.75, 1.0])) == 0.5
