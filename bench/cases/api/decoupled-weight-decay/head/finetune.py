import torch

from intents.model import VOCAB_SIZE, IntentClassifier
from intents.optimization import build_optimizer


def finetune(steps=4, lr=3e-5):
    model = IntentClassifier()
    optimizer, scheduler = build_optimizer(model, lr, steps)
    for _ in range(steps):
        input_ids = torch.randint(VOCAB_SIZE, (4, 10))
        labels = torch.randint(5, (4,))
        torch.nn.functional.cross_entropy(model(input_ids), labels).backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
    return model


if __name__ == "__main__":
    finetune()
