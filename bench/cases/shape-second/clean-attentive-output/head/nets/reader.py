import torch
import torch.nn as nn

import hparams as hp


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.letters = nn.Embedding(hp.LATIN, hp.EMBED)
        self.gru = nn.GRU(hp.EMBED, hp.HIDDEN, num_layers=hp.ENCODER_LAYERS, batch_first=True)

    def forward(self, word):
        start = torch.zeros(self.gru.num_layers, word.size(0), hp.HIDDEN, device=word.device)
        memory, last = self.gru(self.letters(word), start)
        return memory, last[-1]
