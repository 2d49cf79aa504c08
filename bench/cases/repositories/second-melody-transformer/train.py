import torch

from melody.config import MelodyConfig
from melody.model import MelodyModel


def random_tunes(config, count):
    leaps = torch.randint(-2, 3, (count, config.max_notes + 1))
    return (config.pitches // 2 + leaps.cumsum(1)).clamp(0, config.pitches - 1)


def main(steps=500):
    config = MelodyConfig()
    model = MelodyModel(config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(steps):
        tunes = random_tunes(config, 6)
        _, loss = model(tunes[:, :-1], tunes[:, 1:])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model


if __name__ == "__main__":
    torch.save(main().state_dict(), "melody.pt")
