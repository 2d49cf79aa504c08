from einops.layers.torch import Rearrange, Reduce
from torch import nn


def stage(cin, cout):
    return nn.Sequential(
        nn.Conv2d(cin, cout, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(cout),
        nn.ReLU(inplace=True),
    )


class GrainCNN(nn.Module):
    def __init__(self, width=12):
        super().__init__()
        self.stages = nn.Sequential(stage(3, width), stage(width, 2 * width))
        self.out_features = 2 * width

    def forward(self, crops):
        return self.stages(crops).mean((2, 3))


class GrainPatches(nn.Module):
    """Bag of patches: exine texture matters more than where it is."""

    def __init__(self, patch=7, width=40):
        super().__init__()
        self.net = nn.Sequential(
            Rearrange("b c (h p) (w q) -> b (h w) (c p q)", p=patch, q=patch),
            nn.Linear(3 * patch * patch, width),
            nn.GELU(),
            nn.Linear(width, width),
            Reduce("b n d -> b d", "max"),
        )
        self.out_features = width

    def forward(self, crops):
        return self.net(crops)


BACKBONES = {"cnn": GrainCNN, "patches": GrainPatches}
