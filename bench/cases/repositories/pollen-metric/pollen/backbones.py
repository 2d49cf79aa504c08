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


BACKBONES = {"cnn": GrainCNN}
