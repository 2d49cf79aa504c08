import torch
from torch import nn


class Down(nn.Module):
    def __init__(self, c_in, c_out):
        super().__init__()
        self.conv = nn.Conv1d(c_in, c_out, 5, stride=2, padding=2, bias=False)
        self.norm = nn.BatchNorm1d(c_out)

    def forward(self, x):
        return torch.relu(self.norm(self.conv(x)))


class Up(nn.Module):
    def __init__(self, c_in, c_skip, c_out):
        super().__init__()
        self.grow = nn.ConvTranspose1d(c_in, c_out, 4, stride=2, padding=1)
        self.merge = nn.Conv1d(c_out + c_skip, c_out, 3, padding=1)

    def forward(self, x, skip):
        x = self.grow(x)
        return torch.relu(self.merge(torch.cat([x, skip], dim=1)))
