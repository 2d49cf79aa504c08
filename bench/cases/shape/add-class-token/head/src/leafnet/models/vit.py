import torch
from torch import nn

from ..registry import register


@register("vit")
class VisionTransformer(nn.Module):
    def __init__(self, image_size, patch_size, dim, num_classes, depth=2, heads=4):
        super().__init__()
        num_patches = (image_size // patch_size) ** 2
        self.patchify = nn.Conv2d(3, dim, patch_size, stride=patch_size)
        self.class_token = nn.Parameter(torch.zeros(1, 1, dim))
        self.positions = nn.Parameter(torch.randn(1, num_patches, dim) * 0.02)
        layer = nn.TransformerEncoderLayer(dim, heads, 2 * dim, dropout=0.1, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth)
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, num_classes)

    def forward(self, images):
        tokens = self.patchify(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(tokens), -1, -1), tokens], dim=1)
        tokens = self.encoder(tokens + self.positions)
        return self.head(self.norm(tokens[:, 0]))
