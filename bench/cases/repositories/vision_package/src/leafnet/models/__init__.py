from . import resnet, vit

__all__ = ["resnet", "vit"]
