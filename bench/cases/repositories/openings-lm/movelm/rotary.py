import torch


def angles(n, dim, device):
    inv = 500 ** -(torch.arange(0, dim, 2, device=device) / dim)
    a = torch.outer(torch.arange(n, device=device).float(), inv)
    return torch.cat((a, a), dim = -1)

def rotate(t, a):
    lo, hi = t.chunk(2, dim = -1)
    return t * a.cos() + torch.cat((-hi, lo), dim = -1) * a.sin()
