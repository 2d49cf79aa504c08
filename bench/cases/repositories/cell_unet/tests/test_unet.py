import torch

from unet import UNet


def test_one_map_per_class():
    logits = UNet(num_classes=2)(torch.randn(1, 1, 32, 32))
    assert logits.shape[:2] == (1, 2)
