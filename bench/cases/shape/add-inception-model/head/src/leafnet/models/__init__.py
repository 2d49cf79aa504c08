from . import inception, resnet, vit

__all__ = ["inception", "resnet", "vit"]
