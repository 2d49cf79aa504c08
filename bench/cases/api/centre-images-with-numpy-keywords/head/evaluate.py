import torch
import torch.nn.functional as F


@torch.no_grad()
def evaluate(model, loader):
    model.eval()
    loss, correct = 0.0, 0
    for images, labels in loader:
        logits = model(images)
        loss += F.cross_entropy(logits, labels, reduction="sum").item()
        correct += (torch.argmax(logits, axis=1) == labels).sum().item()
    count = len(loader.dataset)
    return {"loss": loss / count, "accuracy": correct / count}
