import torch
import torch.nn as nn

import hparams as hp
from nets.cells import GRU


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.letters = nn.Embedding(hp.LATIN, hp.EMBED)
        self.gru = GRU(hp.EMBED, hp.HIDDEN, num_layers=hp.ENCODER_LAYERS, batch_first=True, input_dropout=0.1)

    def forward(self, word):
        start = torch.zeros(1, word.size(0), hp.HIDDEN, device=word.device)
        memory, last = self.gru(self.letters(word), start)
        return memory, last[-1]
