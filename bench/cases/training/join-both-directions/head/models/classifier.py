import torch
from torch import nn

from .encoder import Encoder


class RatingClassifier(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim, num_layers, num_classes):
        super().__init__()
        self.encoder = Encoder(vocab_size, embed_dim, hidden_dim, num_layers)
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(4 * hidden_dim, num_classes)

    def forward(self, tokens):
        states, last = self.encoder(tokens)
        pooled = states.mean(dim=1)
        features = torch.cat([last, pooled], dim=1)
        return self.output(self.dropout(features))
