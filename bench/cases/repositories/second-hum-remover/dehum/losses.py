import torch


def waveform_loss(estimate: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    return (estimate - clean).abs().mean()
