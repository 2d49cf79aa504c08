import torch
from torch import nn

from .ranker import Ranker
from .shoppers import simulate_batch


def train(steps=3000, batch_size=256):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Ranker().to(device)
    criterion = nn.BCEWithLogitsLoss()
    optimizer = torch.optim.Adagrad(model.parameters(), lr=0.02)
    for _ in range(steps):
        batch = {name: value.to(device) for name, value in simulate_batch(batch_size).items()}
        with torch.autocast(device, dtype=torch.bfloat16):
            scores = model(batch["history"], batch["candidate"])
            loss = criterion(scores, batch["bought"])
        model.zero_grad()
        loss.backward()
        optimizer.step()
    return model


if __name__ == "__main__":
    torch.save(train().state_dict(), "ranker.pt")
