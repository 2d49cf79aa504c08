from contextlib import suppress

import torch

inf = float("inf")
with suppress(ImportError):
    from torch._six import inf


def largest_gradient(parameters):
    grads = [p.grad.flatten() for p in parameters if p.grad is not None]
    return torch.linalg.vector_norm(torch.cat(grads), ord=inf).item()
