from torch import nn

from .blocks import GlobalPool, ResBlock, conv_bn


class ECGResNet(nn.Module):
    def __init__(self, leads, widths, kernel_size, num_labels, dropout=0.0):
        super().__init__()
        self.stem = nn.Sequential(conv_bn(leads, widths[0], 15, stride=2), nn.ReLU())
        blocks, cin = [], widths[0]
        for width in widths:
            blocks.append(ResBlock(cin, width, kernel_size))
            cin = width
        self.stages = nn.Sequential(*blocks)
        self.pool = GlobalPool()
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(cin, num_labels))

    def forward(self, x):
        features = self.stages(self.stem(x))
        return self.head(self.pool(features))
