from dataclasses import dataclass


@dataclass(frozen=True)
class ViTConfig:
    image_size: int = 16
    patch_size: int = 2
    num_patches: int = 64
    width: int = 24
    mlp_width: int = 48
    num_heads: int = 4
    num_classes: int = 5
