"""Makes an input."""

import torch


def make_tensor(shape: list[int], dtype: str = "float32", high: int = 2, fill: str = "") -> torch.Tensor:
    kind = getattr(torch, dtype)
    if fill == "lengths":
        return (high - torch.arange(shape[0])).clamp(min=1)
    if fill == "grid":
        return torch.tensor([[1, high, high]])
    if fill == "boxes":
        return torch.rand(shape) * 8 + torch.tensor([0, 0, 16, 16])
    if fill == "causal":
        return torch.ones(shape).tril().to(kind)
    if fill:
        # Real padding: a mask of all ones takes shortcuts past the code that applies it.
        kept = torch.ones(shape, dtype=torch.bool)
        kept[1:, ..., max(1, shape[-1] - 2) :] = False
        return (~kept if fill == "padding" else kept).to(kind)
    if kind.is_floating_point or kind.is_complex:
        return torch.rand(shape, dtype=kind)
    return torch.randint(1 if high > 2 else 0, high, shape).to(kind)  # token 0 is often padding
