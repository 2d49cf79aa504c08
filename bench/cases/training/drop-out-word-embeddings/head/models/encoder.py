import torch.nn.functional as F
from torch import nn


class Encoder(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim, num_layers):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, embed_dim, padding_idx=0)
        self.lstm = nn.LSTM(embed_dim, hidden_dim, num_layers, batch_first=True)

    def forward(self, tokens):
        """Returns the state at every token, and a summary of the whole review."""
        words = F.dropout(self.embedding(tokens), p=0.2)
        states, (last, _) = self.lstm(words)
        return states, last.squeeze(0)
