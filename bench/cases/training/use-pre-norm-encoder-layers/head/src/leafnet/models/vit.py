import torch
from torch import nn

from ..registry import register


@register("vit")
class VisionTransformer(nn.Module):
    def __init__(self, image_size, patch_size, dim, num_classes, depth=2, heads=4):
        super().__init__()
        num_patches = (image_size // patch_size) ** 2
        self.patchify = nn.Conv2d(3, dim, patch_size, stride=patch_size)
        self.positions = nn.Parameter(torch.randn(1, num_patches, dim) * 0.02)
        layer = nn.TransformerEncoderLayer(dim, heads, dim_feedforward=4 * dim, activation="gelu", norm_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth, enable_nested_tensor=False)
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, num_classes)

    def forward(self, images):
        tokens = self.patchify(images).flatten(2).transpose(1, 2)
        tokens = self.encoder(tokens + self.positions)
        return self.head(self.norm(tokens.mean(dim=1)))
