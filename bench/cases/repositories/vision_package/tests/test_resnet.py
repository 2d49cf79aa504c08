import torch

from leafnet.models.resnet import resnet_basic


def test_one_score_per_class():
    model = resnet_basic(widths=[16, 32], head_features=32, num_classes=5)
    assert model(torch.randn(2, 3, 24, 24)).shape == (2, 5)
