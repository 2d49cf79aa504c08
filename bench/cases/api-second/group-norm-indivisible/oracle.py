import torch


def works():
    from dehum.losses import waveform_loss
    from dehum.waveunet import WaveUNet

    for shape in ((2, 1, 128), (3, 1, 96)):
        clip = torch.randn(shape)
        estimate = WaveUNet()(clip)
        assert estimate.shape == shape
        waveform_loss(estimate, clip).backward()


def intent():
    from dehum.waveunet import WaveUNet

    model = WaveUNet()
    model(torch.randn(2, 1, 64)).sum().backward()
    assert isinstance(model.entry_norm, torch.nn.GroupNorm) and model.entry_norm.weight.grad is not None
