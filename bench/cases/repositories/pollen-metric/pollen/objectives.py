import torch.nn.functional as F


def pair_loss(z, taxon, margin):
    """Grains of a taxon attract, the others repel up to the margin."""
    d2 = (z[:, None] - z[None]).pow(2).sum(-1)
    same = (taxon[:, None] == taxon[None]).float()
    return (same * d2 + (1 - same) * F.relu(margin - d2)).mean()
