import torch


def works():
    from upscaler.fit import fit, load_config

    model, _ = fit(load_config())
    assert model(torch.rand(5, 3, 8, 14)).shape == (5, 3, 8 * model.scale, 14 * model.scale)

    import numpy as np

    from upscaler import quality

    assert quality.error_map(np.arange(12.0).reshape(3, 2, 2), 0).shape == (3, 2, 2)


def intent():
    import numpy as np

    from upscaler import quality

    assert np.allclose(quality.error_map(np.arange(12.0).reshape(3, 2, 2), 0)[2].ravel(), np.arange(4) / 3)
