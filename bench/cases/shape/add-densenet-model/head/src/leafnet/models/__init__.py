from . import densenet, resnet, vit

__all__ = ["densenet", "resnet", "vit"]
