import torch.nn.functional as F


def pair_loss(z, taxon, margin):
    """Grains of a taxon attract, the others repel up to the margin."""
    d2 = (z[:, None] - z[None]).pow(2).sum(-1)
    dist = d2.clamp_min(1e-12).sqrt()
    same = (taxon[:, None] == taxon[None]).float()
    pull = same * d2
    push = (1 - same) * F.relu(margin - dist).pow(2)
    return (pull + push).mean()
