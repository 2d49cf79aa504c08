import torch
from torch.nn import functional as F

from peptide.classifier import FamilyClassifier
from peptide.settings import Settings


def learn(cfg: Settings, batch_size=3):
    model = FamilyClassifier(cfg)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=0.05)
    tokens = torch.randint(0, cfg.alphabet, (batch_size, cfg.length))
    labels = torch.randint(0, cfg.families, (batch_size,))
    loss = F.cross_entropy(model(tokens, padding=tokens == 0), labels)
    loss.backward()
    optimizer.step()
    return model


if __name__ == "__main__":
    learn(Settings())
