import torch

from dehum.losses import waveform_loss
from dehum.waveunet import WaveUNet


def test_keeps_the_length():
    clip = torch.randn(2, 1, 128)
    estimate = WaveUNet()(clip)
    assert estimate.shape == clip.shape
    waveform_loss(estimate, clip).backward()
