from torch import nn

from .stages import Down, Up

GROUPS = 3


class WaveUNet(nn.Module):
    """Maps a mono clip whose length is a multiple of 4 to the same clip without mains hum."""

    def __init__(self):
        super().__init__()
        self.entry = nn.Conv1d(1, 6, 7, padding=3)
        self.entry_norm = nn.GroupNorm(GROUPS, 6)
        self.down1 = Down(6, 10)
        self.down2 = Down(10, 20)
        self.up2 = Up(20, 10, 10)
        self.up1 = Up(10, 6, 6)
        self.exit = nn.Conv1d(6, 1, 1)

    def forward(self, clip):
        full = self.entry_norm(self.entry(clip))
        half = self.down1(full)
        quarter = self.down2(half)
        x = self.up2(quarter, half)
        x = self.up1(x, full)
        return clip - self.exit(x)
