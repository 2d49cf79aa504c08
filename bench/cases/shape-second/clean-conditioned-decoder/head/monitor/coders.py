from torch import nn


class Encoder(nn.Module):
    def __init__(self, sensors, latent):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(sensors, 28), nn.SiLU())
        self.moments = nn.Linear(28, 2 * latent)

    def forward(self, reading):
        return self.moments(self.hidden(reading)).chunk(2, dim=-1)


class Decoder(nn.Module):
    def __init__(self, latent, sensors):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(latent, 32), nn.SiLU(), nn.Linear(32, sensors))

    def forward(self, code):
        return self.net(code)
