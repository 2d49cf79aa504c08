from torch import nn


class WindowDecoder(nn.Module):
    """Unrolls a code into 16 consecutive readings."""

    def __init__(self, latent=5, sensors=17, widths=(24, 12)):
        super().__init__()
        self.widths = widths
        self.seed = nn.Linear(latent, widths[0] * 4)
        self.unroll = nn.Sequential(
            nn.ConvTranspose1d(widths[0], widths[1], 2, stride=2),
            nn.SiLU(),
            nn.ConvTranspose1d(widths[1], sensors, 2, stride=2),
        )

    def forward(self, code):
        seed = self.seed(code)
        seed = seed.view(-1, self.widths[0], 4)
        return self.unroll(seed)
