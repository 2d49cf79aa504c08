import torch

LABELS = ["NORM", "MI", "STTC", "CD", "HYP"]


@torch.no_grad()
def diagnose(model, signal):
    """Probability of each label for one (leads, samples) record."""
    model.eval()
    probs = torch.sigmoid(model(signal.unsqueeze(0)))
    return {name: probs[0, i].item() for i, name in enumerate(LABELS)}
