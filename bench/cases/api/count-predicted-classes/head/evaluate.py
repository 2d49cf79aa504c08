import numpy as np
import torch
import torch.nn.functional as F


@torch.no_grad()
def evaluate(model, loader):
    model.eval()
    loss, correct = 0.0, 0
    counts = np.zeros(10, dtype=np.int64)
    for images, labels in loader:
        logits = model(images)
        loss += F.cross_entropy(logits, labels, reduction="sum").item()
        correct += (logits.argmax(dim=1) == labels).sum().item()
        predicted = torch.argmax(logits, dim=1)
        predicted = predicted.cpu().numpy()
        counts += np.bincount(predicted.astype(np.int32), minlength=10)
    count = len(loader.dataset)
    return {"loss": loss / count, "accuracy": correct / count, "classes": int(np.count_nonzero(counts))}
