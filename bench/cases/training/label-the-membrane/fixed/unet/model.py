from torch import nn

from .parts import DoubleConv, Down, Up


class UNet(nn.Module):
    def __init__(self, in_channels=1, num_classes=4, width=8):
        super().__init__()
        self.stem = DoubleConv(in_channels, width)
        self.down1 = Down(width, 2 * width)
        self.down2 = Down(2 * width, 4 * width)
        self.up2 = Up(4 * width, 2 * width)
        self.up1 = Up(2 * width, width)
        self.classify = nn.Conv2d(width, num_classes, 1)

    def forward(self, image):
        top = self.stem(image)
        middle = self.down1(top)
        bottom = self.down2(middle)
        x = self.up2(bottom, middle)
        x = self.up1(x, top)
        return self.classify(x)
