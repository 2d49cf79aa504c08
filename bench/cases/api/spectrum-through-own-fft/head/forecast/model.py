import torch.nn as tnn

from forecast.ops import cat, fft, summarize
from forecast.series import HORIZON, SENSORS, WINDOW


class LoadForecaster(tnn.Module):
    def __init__(self, hidden=12):
        super().__init__()
        self.rnn = tnn.GRU(SENSORS, hidden, batch_first=True)
        self.head = tnn.Linear(2 * hidden + WINDOW, HORIZON)

    def forward(self, window):
        states, _ = self.rnn(window)
        spectrum = fft(window[:, :, 0], axis=1)
        return self.head(cat([summarize(states), spectrum], dim=-1))
