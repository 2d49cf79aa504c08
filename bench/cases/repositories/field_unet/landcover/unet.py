from torch import nn

from .parts import ConvPair, UpStep


class UNet(nn.Module):
    def __init__(self, bands=4, n_classes=4, base=8):
        super().__init__()
        self.pool = nn.MaxPool2d(2)
        self.enc1 = ConvPair(bands, base)
        self.enc2 = ConvPair(base, base * 2)
        self.enc3 = ConvPair(base * 2, base * 4)
        self.bridge = ConvPair(base * 4, base * 8)
        self.dec3 = UpStep(base * 8, base * 4)
        self.dec2 = UpStep(base * 4, base * 2)
        self.dec1 = UpStep(base * 2, base)
        self.classify = nn.Conv2d(base, n_classes, 1)

    def forward(self, x):
        e1 = self.enc1(x)
        e2 = self.enc2(self.pool(e1))
        e3 = self.enc3(self.pool(e2))
        x = self.bridge(self.pool(e3))
        x = self.dec3(x, e3)
        x = self.dec2(x, e2)
        x = self.dec1(x, e1)
        return self.classify(x)
