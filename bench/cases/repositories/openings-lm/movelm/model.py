import torch
from torch import nn, einsum
from einops import rearrange

from movelm.config import Config
from movelm.rotary import angles, rotate

# attention

class Attention(nn.Module):
    def __init__(self, cfg: Config):
        super().__init__()
        self.cfg = cfg
        self.norm = nn.LayerNorm(cfg.dim)
        self.to_qkv = nn.Linear(cfg.dim, cfg.dim * 3, bias = False)
        self.to_out = nn.Linear(cfg.dim, cfg.dim)

    def forward(self, x):
        n = x.shape[1]
        q, k, v = rearrange(self.to_qkv(self.norm(x)), 'b n (s h d) -> s b h n d', s = 3, h = self.cfg.heads)
        a = angles(n, self.cfg.dim_head, x.device)
        q, k = rotate(q, a), rotate(k, a)
        sim = einsum('b h i d, b h j d -> b h i j', q, k) * self.cfg.dim_head ** -0.5
        later = torch.ones(n, n, dtype = torch.bool, device = x.device).triu(1)
        attn = sim.masked_fill(later, -1e9).softmax(dim = -1)
        return self.to_out(rearrange(attn @ v, 'b h n d -> b n (h d)'))

def FeedForward(dim):
    return nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, dim * 4), nn.GELU(), nn.Linear(dim * 4, dim))

# main class

class MoveLM(nn.Module):
    def __init__(self, cfg: Config):
        super().__init__()
        self.cfg = cfg
        self.emb = nn.Embedding(cfg.n_moves, cfg.dim)
        self.layers = nn.ModuleList([nn.ModuleList([Attention(cfg), FeedForward(cfg.dim)]) for _ in range(cfg.depth)])
        self.norm = nn.LayerNorm(cfg.dim)
        self.to_logits = nn.Linear(cfg.dim, cfg.n_moves, bias = False)

    def features(self, moves):
        x = self.emb(moves)
        for attn, ff in self.layers:
            x = attn(x) + x
            x = ff(x) + x
        return self.norm(x)

    def forward(self, moves):
        return self.to_logits(self.features(moves))
