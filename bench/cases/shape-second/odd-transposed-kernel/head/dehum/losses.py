import torch


def waveform_loss(estimate: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    error = estimate - clean
    return error.abs().mean() + 0.1 * error.square().mean()
