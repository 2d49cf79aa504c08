import torch
import torch.nn.functional as F
from torch import nn


class CausalAttention(nn.Module):
    def __init__(self, cfg):
        super().__init__()
        self.n_heads = cfg.n_heads
        self.head_dim = cfg.d_model // cfg.n_heads
        self.qkv = nn.Linear(cfg.d_model, 3 * cfg.d_model)
        self.out = nn.Linear(cfg.d_model, cfg.d_model)
        self.p_drop = cfg.dropout
        visible = torch.ones(cfg.max_len, cfg.max_len, dtype=torch.bool).tril().triu(1 - cfg.window)
        self.register_buffer("mask", visible, persistent=False)

    def forward(self, x):
        B, T, D = x.shape
        q, k, v = (t.view(B, T, self.n_heads, self.head_dim).transpose(1, 2) for t in self.qkv(x).chunk(3, dim=-1))
        p = self.p_drop if self.training else 0.0
        y = F.scaled_dot_product_attention(q, k, v, attn_mask=self.mask[:T, :T], dropout_p=p)
        y = y.transpose(1, 2).reshape(B, T, D)
        return self.out(y)
