from torch import nn


def conv_bn(cin, cout, kernel_size, stride=1):
    return nn.Sequential(
        nn.Conv1d(cin, cout, kernel_size, stride=stride, padding=kernel_size // 2, bias=False),
        nn.BatchNorm1d(cout),
    )


class ResBlock(nn.Module):
    def __init__(self, cin, cout, kernel_size):
        super().__init__()
        self.first = conv_bn(cin, cout, kernel_size)
        self.second = conv_bn(cout, cout, kernel_size)
        self.shortcut = nn.Identity() if cin == cout else conv_bn(cin, cout, 1)
        self.act = nn.ReLU()
        self.down = nn.MaxPool1d(2)

    def forward(self, x):
        out = self.act(self.first(x))
        out = self.second(out)
        out = self.act(out + self.shortcut(x))
        return self.down(out)


class GlobalPool(nn.Module):
    def forward(self, x):
        return x.mean(dim=-1)
