import numpy as np
import torch


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()


def intent():
    from forecast.whitening import whiten

    torch.manual_seed(0)
    rows = whiten(torch.randn(20, 16, 3).cumsum(-1)).flatten(0, 1)
    assert torch.allclose(torch.cov(rows.T), torch.eye(3), atol=1e-3)
