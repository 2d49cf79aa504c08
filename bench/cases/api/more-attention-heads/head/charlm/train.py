import torch

from .config import Config
from .model import CharLM
from .objective import build_criterion
from .sample import generate


def train(steps=2):
    config = Config()
    model = CharLM(config)
    criterion = build_criterion()
    optimizer = torch.optim.AdamW(model.parameters(), lr=config.lr, betas=(0.9, 0.95))
    for _ in range(steps):
        text = torch.randint(config.vocab_size, (4, config.context + 1))
        logits = model(text[:, :-1])
        loss = criterion(logits.flatten(0, 1), text[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


if __name__ == "__main__":
    print(generate(train(), torch.zeros(1, 1, dtype=torch.long), steps=20))
