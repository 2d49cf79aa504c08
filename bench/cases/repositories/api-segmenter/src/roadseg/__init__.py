from roadseg.unet import UNet

__all__ = ["UNet"]
