from torch import nn

QUANTILES = (0.1, 0.5, 0.9)


class LifeEstimator(nn.Module):
    def __init__(self, sensors, hidden=12, layers=2):
        super().__init__()
        self.gru = nn.GRU(sensors, hidden, num_layers=layers, batch_first=True)
        self.life = nn.Linear(layers * hidden, len(QUANTILES))

    def forward(self, readings):
        _, state = self.gru(readings)
        summary = state.permute(1, 0, 2).reshape(readings.size(0), -1)
        return self.life(summary)
