import torch.nn.functional as F


def dice_loss(logits, mask):
    probabilities = logits.softmax(dim=1)
    truth = F.one_hot(mask, logits.size(1)).permute(0, 3, 1, 2)
    overlap = (probabilities * truth).sum(dim=(2, 3))
    total = (probabilities + truth).sum(dim=(2, 3))
    return 1 - ((2 * overlap + 1) / (total + 1)).mean()


def segmentation_loss(logits, mask, dice_weight=0.5):
    return F.cross_entropy(logits, mask) + dice_weight * dice_loss(logits, mask)
