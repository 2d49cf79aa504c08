import torch
import torch.nn.functional as F


@torch.no_grad()
def evaluate(model, loader, threshold=0.05):
    model.eval()
    loss, correct, confident = 0.0, 0, 0.0
    for images, labels in loader:
        logits = model(images)
        loss += F.cross_entropy(logits, labels, reduction="sum").item()
        correct += (logits.argmax(dim=1) == labels).sum().item()
        top = torch.softmax(logits, dim=1).amax(dim=1)
        sure = torch.ge(top, threshold).to(torch.float32)
        confident += sure.sum().item()
    count = len(loader.dataset)
    return {"loss": loss / count, "accuracy": correct / count, "confident": confident / count}
