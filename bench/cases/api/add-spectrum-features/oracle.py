import numpy as np
import torch


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()


def intent():
    from forecast.model import LoadForecaster

    model, window, seen = LoadForecaster(), torch.randn(2, 16, 3), []
    model.head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    model(window)
    assert torch.allclose(seen[0][:, -16:], torch.fft.fft(window[:, :, 0]).abs(), atol=1e-4)
