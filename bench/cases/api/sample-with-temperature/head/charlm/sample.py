import torch
import torch.nn.functional as fn


@torch.no_grad()
def generate(model, ids, steps, temperature=0.8):
    model.eval()
    for _ in range(steps):
        logits = model(ids[:, -model.config.context :])[:, -1]
        probs = fn.softmax(logits / temperature, axis=-1)
        next_ids = torch.multinomial(probs, 1)
        ids = torch.cat([ids, next_ids], dim=1)
    return ids
