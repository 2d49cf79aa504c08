import torch


def works():
    from dehum.losses import waveform_loss
    from dehum.waveunet import WaveUNet

    for shape in ((2, 1, 128), (3, 1, 96)):
        clip = torch.randn(shape)
        estimate = WaveUNet()(clip)
        assert estimate.shape == shape
        waveform_loss(estimate, clip).backward()

    from dehum.losses import spectral_loss

    clip = torch.randn(2, 1, 128)
    assert spectral_loss(clip, clip) == 0


def intent():
    from dehum.losses import spectral_loss

    clip = torch.randn(2, 1, 128)
    expected = torch.stft(clip[:, 0], 32, window=torch.hann_window(32), return_complex=True).abs().square().mean()
    assert torch.allclose(spectral_loss(clip, 0 * clip), expected, rtol=1e-4)
