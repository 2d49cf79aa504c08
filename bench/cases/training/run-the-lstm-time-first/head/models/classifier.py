import torch
from torch import nn

from .encoder import Encoder


class RatingClassifier(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim, num_layers, num_classes):
        super().__init__()
        self.encoder = Encoder(vocab_size, embed_dim, hidden_dim, num_layers)
        self.attention = nn.Linear(hidden_dim, 1, bias=False)
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(2 * hidden_dim, num_classes)

    def forward(self, tokens):
        states, last = self.encoder(tokens)
        weights = torch.softmax(self.attention(states), dim=0)
        pooled = (weights * states).sum(dim=0)
        features = torch.cat([last, pooled], dim=1)
        return self.output(self.dropout(features))
