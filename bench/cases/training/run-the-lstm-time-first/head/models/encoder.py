from torch import nn


class Encoder(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim, num_layers):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, embed_dim, padding_idx=0)
        self.lstm = nn.LSTM(embed_dim, hidden_dim, num_layers)

    def forward(self, tokens):
        states, (last, _) = self.lstm(self.embedding(tokens.t()))
        return states, last.squeeze(0)
