from functools import partial

from torch import nn

Norm2d = partial(nn.BatchNorm2d, eps=1e-3, momentum=0.01)
