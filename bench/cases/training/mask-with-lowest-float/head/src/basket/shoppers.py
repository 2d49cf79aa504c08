import torch

NUM_ITEMS = 300
HISTORY = 9
PAD = 0


def simulate_batch(size):
    """Shoppers stay with the third of the catalogue that they first bought from."""
    lengths = torch.randint(1, HISTORY + 1, (size, 1))
    history = torch.randint(1, NUM_ITEMS, (size, HISTORY))
    history = history.masked_fill(torch.arange(HISTORY) >= lengths, PAD)
    candidate = torch.randint(1, NUM_ITEMS, (size,))
    bought = (candidate % 3 == history[:, 0] % 3).float()
    return {"history": history, "candidate": candidate, "bought": bought}
