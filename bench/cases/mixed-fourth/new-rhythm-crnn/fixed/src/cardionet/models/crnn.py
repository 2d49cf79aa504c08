from torch import nn

from .blocks import ResBlock


class RhythmCRNN(nn.Module):
    """Convolutions describe each beat; a GRU follows the rhythm. Input: (batch, leads, samples)."""

    def __init__(self, leads=12, channels=24, hidden=20, num_labels=5):
        super().__init__()
        self.beats = nn.Sequential(ResBlock(leads, channels, 7), ResBlock(channels, 2 * channels, 7))
        self.gru = nn.GRU(2 * channels, hidden, batch_first=True, bidirectional=True)
        self.drop = nn.Dropout(0.2)
        self.fc = nn.Linear(2 * hidden, num_labels)

    def forward(self, x):
        beats = self.beats(x).transpose(1, 2)
        states, _ = self.gru(beats)
        return self.fc(self.drop(states.mean(dim=1)))
