import torch


def waveform_loss(estimate: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    return (estimate - clean).abs().mean()


def power(clip, size=32):
    parts = torch.stft(clip.squeeze(1), size, window=torch.hann_window(size))
    return parts.pow(2).sum(-1)


def spectral_loss(estimate, clean):
    return (power(estimate) - power(clean)).abs().mean()
