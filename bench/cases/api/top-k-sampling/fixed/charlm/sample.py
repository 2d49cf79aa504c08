import torch


@torch.no_grad()
def generate(model, ids, steps, top_k=5):
    model.eval()
    for _ in range(steps):
        logits = model(ids[:, -model.config.context :])[:, -1]
        best, candidates = torch.topk(logits, top_k)
        choice = torch.multinomial(best.softmax(dim=-1), num_samples=1)
        next_ids = candidates.gather(1, choice)
        ids = torch.cat([ids, next_ids], dim=1)
    return ids
