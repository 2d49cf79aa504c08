import torch
import torch.nn.functional as F


def roughness(depth):
    padded = F.pad(depth, (0, 1, 0, 1), mode="replicate")
    across = padded[..., :-1, 1:] - depth
    down = padded[..., 1:, :-1] - depth
    return torch.sqrt(across**2 + down**2).mean()


def depth_loss(predicted, measured, smoothness=0.1):
    return F.l1_loss(predicted, measured) + smoothness * roughness(predicted)
