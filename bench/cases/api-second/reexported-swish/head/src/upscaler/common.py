import torch.nn.functional as fn
from torch import nn

__all__ = ["fn", "nn"]
