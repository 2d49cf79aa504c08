import runpy

import torch


def train():
    """Trains for two steps and returns the model."""
    torch.manual_seed(0)
    return runpy.run_path("train.py")["train"](samples=4, batch_size=2)


def run():
    image, mask = runpy.run_path("discs.py")["Discs"](1)[0]
    assert train()(image[None]).shape == (1, 3, *mask.shape)


def works():
    from unet import UNet

    run()
    if "bilinear" in UNet.__init__.__code__.co_varnames:
        assert UNet(bilinear=True)(torch.randn(2, 1, 40, 40)).shape == (2, 3, 40, 40)


def intent():
    from unet import UNet

    assert any(isinstance(layer, torch.nn.Upsample) for layer in UNet(bilinear=True).modules())
