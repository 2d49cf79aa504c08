import torch


def waveform_loss(estimate: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    return (estimate - clean).abs().mean()


OLD_FFT = callable(torch.fft)


def spectral_loss(estimate, clean, fft=None):
    error = estimate - clean
    if OLD_FFT:
        return torch.rfft(error, 1).norm(dim=-1).mean()
    fft = fft or torch.fft.rfft
    return fft(error).abs().mean()
