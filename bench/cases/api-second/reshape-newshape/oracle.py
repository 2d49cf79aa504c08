import torch


def works():
    from upscaler.fit import fit, load_config

    model, _ = fit(load_config())
    assert model(torch.rand(5, 3, 8, 14)).shape == (5, 3, 8 * model.scale, 14 * model.scale)

    import numpy as np

    from upscaler import quality

    quality.worst_image(np.ones((3, 2, 2)), np.zeros((3, 2, 2)))


def intent():
    import numpy as np

    from upscaler import quality

    truth = np.zeros((3, 2, 2))
    truth[1] = 5
    assert quality.worst_image(np.ones((3, 2, 2)), truth) == 1
