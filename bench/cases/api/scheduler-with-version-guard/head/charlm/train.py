import torch

from .config import Config
from .model import CharLM
from .objective import build_criterion
from .sample import generate


def build_scheduler(optimizer):
    if torch.__version__ < "2.7":
        return torch.optim.lr_scheduler.StepLR(optimizer, step_size=100, verbose=True)
    return torch.optim.lr_scheduler.StepLR(optimizer, step_size=100)


def train(steps=2):
    config = Config()
    model = CharLM(config)
    criterion = build_criterion()
    optimizer = torch.optim.AdamW(model.parameters(), lr=config.lr)
    scheduler = build_scheduler(optimizer)
    for _ in range(steps):
        text = torch.randint(config.vocab_size, (4, config.context + 1))
        logits = model(text[:, :-1])
        loss = criterion(logits.flatten(0, 1), text[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
    return model


if __name__ == "__main__":
    print(generate(train(), torch.zeros(1, 1, dtype=torch.long), steps=20))
