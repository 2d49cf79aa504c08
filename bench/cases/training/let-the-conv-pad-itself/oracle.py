import runpy

import torch


def train():
    """Trains on three chunks and returns the model."""
    torch.manual_seed(0)
    return runpy.run_path("train.py")["train"](hours=73, meters=3)


def assert_causal(predict, sequence, other):
    """Outputs for the first five steps must not depend on later steps."""
    altered = torch.cat([sequence[:, :5], other[:, 5:]], dim=1)
    assert torch.allclose(predict(sequence)[:, :5], predict(altered)[:, :5], atol=1e-5), "the model sees the future"


def works():
    model = train().eval()
    assert_causal(lambda load: model(load)[0], torch.randn(2, 12, 1), torch.randn(2, 12, 1))


def intent():
    assert train().smooth.conv.dilation == (2,)
