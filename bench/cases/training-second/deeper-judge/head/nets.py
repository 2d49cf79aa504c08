from torch import nn


class Generator(nn.Module):
    def __init__(self, noise, width):
        super().__init__()
        self.seed = nn.Linear(noise, width * 4 * 4)
        self.grow = nn.Sequential(
            nn.ReLU(),
            nn.ConvTranspose2d(width, width, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.ConvTranspose2d(width, 3, 4, stride=2, padding=1),
            nn.Tanh(),
        )

    def forward(self, z):
        return self.grow(self.seed(z).unflatten(1, (-1, 4, 4)))


class Discriminator(nn.Module):
    """Tells drawn sprites from generated ones."""

    def __init__(self, width):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, width, 4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, width, 4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Flatten(),
        )
        self.judge = nn.Sequential(
            nn.Linear(width * 4 * 4, 2 * width),
            nn.LeakyReLU(0.2),
            nn.Linear(2 * width, 1),
            nn.Sigmoid(),
        )

    def forward(self, sprites):
        return self.judge(self.features(sprites))
