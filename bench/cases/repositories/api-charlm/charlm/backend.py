"""The one place from which the package takes its framework."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

__all__ = ["F", "Tensor", "nn", "torch"]
