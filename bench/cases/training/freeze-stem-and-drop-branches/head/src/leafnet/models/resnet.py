from torch import nn

from ..registry import register
from .blocks import BasicBlock, Bottleneck, conv_bn


class ResNet(nn.Module):
    def __init__(self, block, widths, head_features, num_classes):
        super().__init__()
        self.stem = nn.Sequential(conv_bn(3, 16, 3), nn.ReLU())
        self.stem.requires_grad_(False)
        stages, channels = [], 16
        for index, width in enumerate(widths):
            stages.append(block(channels, width, stride=1 if index == 0 else 2))
            channels = width * block.expansion
        self.stages = nn.Sequential(*stages)
        self.head = nn.Linear(head_features, num_classes)

    def forward(self, images):
        features = self.stages(self.stem(images))
        return self.head(features.mean(dim=(2, 3)))


@register("resnet_basic")
def resnet_basic(**options):
    return ResNet(BasicBlock, **options)


@register("resnet_bottleneck")
def resnet_bottleneck(**options):
    return ResNet(Bottleneck, **options)
