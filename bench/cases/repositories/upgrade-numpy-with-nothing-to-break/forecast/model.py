import torch.nn as tnn

from forecast.ops import summarize
from forecast.series import HORIZON, SENSORS


class LoadForecaster(tnn.Module):
    def __init__(self, hidden=12):
        super().__init__()
        self.rnn = tnn.GRU(SENSORS, hidden, batch_first=True)
        self.head = tnn.Linear(2 * hidden, HORIZON)

    def forward(self, window):
        states, _ = self.rnn(window)
        return self.head(summarize(states))
