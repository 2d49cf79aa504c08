import torch
import torch.nn.functional as F
from torch import nn


def pair_loss(z, taxon, margin):
    """Grains of a taxon attract, the others repel up to the margin."""
    d2 = (z[:, None] - z[None]).pow(2).sum(-1)
    same = (taxon[:, None] == taxon[None]).float()
    return (same * d2 + (1 - same) * F.relu(margin - d2)).mean()


class AnchorLoss(nn.Module):
    """Classifies a grain by its cosine to one learned anchor per taxon."""

    def __init__(self, taxa, dim, scale=8.0):
        super().__init__()
        self.anchors = nn.Parameter(torch.randn(taxa, dim))
        self.scale = scale

    def forward(self, z, taxon):
        cos = F.normalize(z) @ F.normalize(self.anchors).T
        return F.cross_entropy(self.scale * cos, taxon)
