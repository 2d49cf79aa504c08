import torch.nn as nn
import torch.nn.functional as F


class DuelingQNet(nn.Module):
    def __init__(self, frames, n_actions):
        super().__init__()
        self.eyes = nn.Sequential(
            nn.Conv2d(frames, 8, 4, 2),
            nn.ReLU(),
            nn.Conv2d(8, 12, 3, stride=2, bias=False),
            nn.ReLU(),
        )
        self.trunk = nn.Linear(12 * 4 * 4, 40)
        self.value = nn.Linear(40, 1)
        self.advantage = nn.Linear(40, n_actions)

    def forward(self, board):
        seen = self.eyes(board).flatten(1)
        hidden = F.relu(self.trunk(seen))
        advantage = self.advantage(hidden)
        return self.value(hidden) + advantage - advantage.mean(dim=1, keepdim=True)
