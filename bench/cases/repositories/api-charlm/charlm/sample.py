import torch


@torch.no_grad()
def generate(model, ids, steps):
    model.eval()
    for _ in range(steps):
        logits = model(ids[:, -model.config.context :])[:, -1]
        next_ids = logits.argmax(dim=-1, keepdim=True)
        ids = torch.cat([ids, next_ids], dim=1)
    return ids
