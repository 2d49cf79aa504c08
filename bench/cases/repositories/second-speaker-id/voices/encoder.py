from torch import nn


class VoiceEncoder(nn.Module):
    def __init__(self, mels, size):
        super().__init__()
        self.frames = nn.Sequential(nn.Conv1d(mels, 16, 5), nn.ReLU(), nn.Conv1d(16, size, 3, dilation=2))

    def forward(self, spectrogram):
        return self.frames(spectrogram).mean(dim=-1)
