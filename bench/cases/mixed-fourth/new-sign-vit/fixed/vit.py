import torch
import torch.nn as nn


class SignViT(nn.Module):
    def __init__(self, img_size=32, patch=8, dim=48, depth=2, heads=4, num_classes=43):
        super().__init__()
        n_patches = (img_size // patch) ** 2
        self.patchify = nn.Conv2d(3, dim, patch, stride=patch)
        self.cls = nn.Parameter(torch.zeros(1, 1, dim))
        self.pos = nn.Parameter(0.02 * torch.randn(1, n_patches + 1, dim))
        layer = nn.TransformerEncoderLayer(dim, heads, 2 * dim, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth)
        self.head = nn.Linear(dim, num_classes)

    def forward(self, images):
        tokens = self.patchify(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.cls.expand(len(images), -1, -1), tokens], dim=1)
        tokens = self.encoder(tokens + self.pos)
        return self.head(tokens[:, 0])
