from dataclasses import dataclass


@dataclass(frozen=True)
class ViTConfig:
    image_size: int = 24
    patch_size: int = 4
    num_patches: int = 36
    width: int = 24
    mlp_width: int = 48
    num_heads: int = 2
    num_classes: int = 5
