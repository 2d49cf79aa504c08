from torch import nn

from .parts import ConvPair


def down(cin, cout):
    return nn.Sequential(nn.MaxPool2d(2), ConvPair(cin, cout))


def up(cin, cout):
    return nn.Sequential(
        nn.ConvTranspose2d(cin, cout, 3, stride=2, padding=1),
        nn.BatchNorm2d(cout),
        nn.ReLU(),
    )


class LightLinkNet(nn.Module):
    """Maps (N, bands, 32, 32) tiles to (N, n_classes, 32, 32) logits."""

    def __init__(self, bands=4, n_classes=4, width=12):
        super().__init__()
        self.stem = ConvPair(bands, width)
        self.down1 = down(width, 2 * width)
        self.down2 = down(2 * width, 4 * width)
        self.up2 = up(4 * width, 2 * width)
        self.up1 = up(2 * width, width)
        self.classify = nn.Conv2d(width, n_classes, 1)

    def forward(self, x):
        full = self.stem(x)
        half = self.down1(full)
        x = self.up2(self.down2(half)) + half
        x = self.up1(x) + full
        return self.classify(x)
