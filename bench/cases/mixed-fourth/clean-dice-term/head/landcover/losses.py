import torch.nn.functional as F


def dice_loss(probs, mask, eps=1.0):
    onehot = F.one_hot(mask, probs.size(1)).permute(0, 3, 1, 2).to(probs.dtype)
    overlap = (probs * onehot).sum(dim=(0, 2, 3))
    total = (probs + onehot).sum(dim=(0, 2, 3))
    return 1 - ((2 * overlap + eps) / (total + eps)).mean()
