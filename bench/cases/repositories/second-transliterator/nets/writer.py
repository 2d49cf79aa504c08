import torch
import torch.nn as nn

import hparams as hp
from nets.reader import Reader


class Writer(nn.Module):
    def __init__(self):
        super().__init__()
        self.letters = nn.Embedding(hp.CYRILLIC, hp.EMBED)
        self.cell = nn.GRUCell(hp.EMBED, hp.HIDDEN)
        self.choose = nn.Linear(hp.HIDDEN, hp.CYRILLIC)

    def forward(self, previous, state, memory):
        step = self.letters(previous)
        state = self.cell(step, state)
        return self.choose(state), state


class Transliterator(nn.Module):
    def __init__(self):
        super().__init__()
        self.reader = Reader()
        self.writer = Writer()

    def forward(self, word, prefix):
        memory, state = self.reader(word)
        steps = []
        for t in range(prefix.size(1)):
            logits, state = self.writer(prefix[:, t], state, memory)
            steps.append(logits)
        return torch.stack(steps, dim=1)
