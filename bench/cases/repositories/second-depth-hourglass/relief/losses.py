import torch.nn.functional as F


def depth_loss(predicted, measured):
    return F.l1_loss(predicted, measured)
