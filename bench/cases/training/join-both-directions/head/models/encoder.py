from torch import nn


class Encoder(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim, num_layers):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, embed_dim, padding_idx=0)
        self.lstm = nn.LSTM(embed_dim, hidden_dim, num_layers, batch_first=True, bidirectional=True)

    def forward(self, tokens):
        """Returns the state at every token, and a summary of the whole review."""
        states, (last, _) = self.lstm(self.embedding(tokens))
        return states, last[-2:].reshape(tokens.size(0), -1)
