import torch
import torch.nn as nn
from hparams import hp
from .frontend import CausalFront


class SnoreNet(nn.Module):
    """Causal, one logit per frame."""

    def __init__(self):
        super(SnoreNet, self).__init__()
        self.front = CausalFront()
        self.gru = nn.GRU(hp.conv_ch, hp.rnn_size, hp.rnn_layers, batch_first=True)
        self.h0 = nn.Parameter(torch.zeros(1, 1, hp.rnn_size))
        self.fc = nn.Linear(hp.rnn_size, 1)

    def forward(self, feats):
        x = self.front(feats)
        h = self.h0.repeat(1, x.size(0), 1)
        y, h = self.gru(x, h)
        return self.fc(y).squeeze(2)
