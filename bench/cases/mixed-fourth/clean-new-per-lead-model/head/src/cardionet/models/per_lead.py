from torch import nn

from .blocks import GlobalPool, ResBlock


class PerLeadNet(nn.Module):
    """One encoder shared by all leads, so that any subset will do. Input: (batch, leads, samples)."""

    def __init__(self, width=20, num_labels=5):
        super().__init__()
        self.encoder = nn.Sequential(ResBlock(1, width, 9), ResBlock(width, 2 * width, 9), GlobalPool())
        self.score = nn.Linear(2 * width, 1, bias=False)
        self.fc = nn.Linear(2 * width, num_labels)

    def forward(self, x):
        batch, leads, samples = x.shape
        codes = self.encoder(x.reshape(-1, 1, samples)).view(batch, leads, -1)
        weights = self.score(codes).softmax(dim=1)
        return self.fc((weights * codes).sum(dim=1))
