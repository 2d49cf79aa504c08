import torch.nn.functional as F
from torch import nn


class NoteAttention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.heads = config.heads
        self.rate = config.attention_dropout
        self.qkv = nn.Linear(config.width, 3 * config.width, bias=False)
        self.out = nn.Linear(config.width, config.width)

    def forward(self, x):
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(q, k, v, dropout_p=self.rate, is_causal=True)
        return self.out(mixed.transpose(1, 2).flatten(2))
