from torch import nn

from .stages import Down, Up


class WaveUNet(nn.Module):
    """Maps a mono clip to the same clip without mains hum."""

    def __init__(self):
        super().__init__()
        self.entry = nn.Conv1d(1, 6, 7, padding=3)
        self.down1 = Down(6, 10)
        self.down2 = Down(10, 20)
        self.down3 = Down(20, 28)
        self.up3 = Up(28, 20, 14)
        self.up2 = Up(14, 10, 10)
        self.up1 = Up(10, 6, 6)
        self.exit = nn.Conv1d(6, 1, 1)

    def forward(self, clip):
        full = self.entry(clip)
        half = self.down1(full)
        quarter = self.down2(half)
        x = self.up3(self.down3(quarter), quarter)
        x = self.up2(x, half)
        x = self.up1(x, full)
        return clip - self.exit(x)
