from torch import nn


class HumCritic(nn.Module):
    """Gives each frame of a clip a score for how much hum is left."""

    def __init__(self, channels=12, memory=9):
        super().__init__()
        self.frames = nn.Conv1d(1, channels, 16, stride=8)
        self.context = nn.LSTM(channels, memory, batch_first=True)
        self.norm = nn.BatchNorm1d(memory)
        self.score = nn.Linear(memory, 1)

    def forward(self, clip):
        frames = self.frames(clip).relu().transpose(1, 2)
        states, _ = self.context(frames)
        states = self.norm(states)
        return self.score(states).squeeze(-1)
