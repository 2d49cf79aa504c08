from pathlib import Path

import torch

from charlm import CharLM, ModelConfig, TrainConfig


def sample_batch(data, config):
    starts = torch.randint(len(data) - config.seq_len - 1, (config.batch_size,))
    windows = torch.stack([data[start : start + config.seq_len + 1] for start in starts])
    return windows[:, :-1], windows[:, 1:]


def train(config: TrainConfig):
    data = torch.tensor(list(Path(config.corpus).read_bytes()), dtype=torch.long)
    model = CharLM(ModelConfig())
    optimizer = torch.optim.AdamW(model.parameters(), lr=config.lr)
    for step in range(config.steps):
        tokens, targets = sample_batch(data, config)
        _, loss = model(tokens, targets)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            print(step, loss.item())
    return model


if __name__ == "__main__":
    torch.save(train(TrainConfig()).state_dict(), "charlm.pt")
