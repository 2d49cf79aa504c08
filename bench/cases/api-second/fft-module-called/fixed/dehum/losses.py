import torch


def waveform_loss(estimate: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    return (estimate - clean).abs().mean()


def spectral_loss(estimate, clean):
    spectrum = torch.fft.fft(estimate - clean, dim=-1)
    return spectrum.abs().mean()
