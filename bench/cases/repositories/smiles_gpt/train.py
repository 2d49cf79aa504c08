import torch

from molgpt import GPTConfig, MolGPT, TrainConfig
from molgpt.tokenizer import sample_batch


def fit(model, tc):
    optimizer = torch.optim.AdamW(model.parameters(), lr=tc.lr)
    model.train()
    for step in range(tc.steps):
        ids, targets = sample_batch(tc.batch_size, model.cfg.max_len)
        _, loss = model(ids, targets)
        optimizer.zero_grad(set_to_none=True)
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.3f}")
    return loss.item()


if __name__ == "__main__":
    tc = TrainConfig()
    torch.manual_seed(tc.seed)
    fit(MolGPT(GPTConfig()), tc)
