import torch


@torch.no_grad()
def top_signs(model, images, k=3):
    """The k likeliest signs of each image, with their scores."""
    model.eval()
    scores, classes = model(images).topk(k, dim=1)
    return classes, scores
