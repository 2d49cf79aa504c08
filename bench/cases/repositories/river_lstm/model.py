import torch
import torch.nn as nn


class Encoder(nn.Module):
    def __init__(self, n_features, hidden):
        super().__init__()
        self.lstm = nn.LSTM(n_features, hidden, batch_first=True)

    def forward(self, past):
        outputs, state = self.lstm(past)
        return outputs, state


class Decoder(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.lstm = nn.LSTM(1, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, 1)

    def forward(self, rain, state):
        steps, _ = self.lstm(rain, state)
        return self.readout(steps).squeeze(-1)


class FlowForecaster(nn.Module):
    def __init__(self, n_features, hidden):
        super().__init__()
        self.encoder = Encoder(n_features, hidden)
        self.decoder = Decoder(hidden)

    def forward(self, past, rain):
        # past: (batch, lookback, features), rain: (batch, horizon, 1)
        memory, state = self.encoder(past)
        return self.decoder(rain, state)
