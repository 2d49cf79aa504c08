import torch
from torch import nn

from ..registry import register
from .blocks import conv_bn


@register("densenet")
class DenseNet(nn.Module):
    def __init__(self, growth, depth, num_classes):
        super().__init__()
        self.stem = conv_bn(3, 2 * growth, 3, stride=2)
        self.layers = nn.ModuleList(conv_bn((2 + index) * growth, growth, 3) for index in range(depth))
        self.head = nn.Linear((2 + depth) * growth, num_classes)

    def forward(self, images):
        features = [self.stem(images).relu()]
        for layer in self.layers:
            features.append(layer(torch.cat(features, dim=1)).relu())
        return self.head(torch.cat(features, dim=1).mean(dim=(2, 3)))
