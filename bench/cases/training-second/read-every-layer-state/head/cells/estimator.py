from torch import nn


class LifeEstimator(nn.Module):
    def __init__(self, sensors, hidden=12, layers=2):
        super().__init__()
        self.gru = nn.GRU(sensors, hidden, num_layers=layers, batch_first=True)
        self.life = nn.Sequential(nn.Linear(layers * hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, readings):
        _, state = self.gru(readings)
        summary = state.reshape(readings.size(0), -1)
        return self.life(summary).squeeze(-1)
