import torch
from torch import nn
from einops import reduce

from movelm.config import Config
from movelm.model import MoveLM

class ResultPredictor(nn.Module):
    """ win / draw / loss from an opening and the rating bands of both players """

    def __init__(self, cfg: Config, bands = 12, dim_band = 10):
        super().__init__()
        self.trunk = MoveLM(cfg)
        self.trunk.to_logits = nn.Identity()
        self.band_emb = nn.Embedding(bands, dim_band)
        self.mlp = nn.Sequential(
            nn.Linear(cfg.dim + 2 * dim_band, cfg.dim),
            nn.GELU(),
            nn.Linear(cfg.dim, 3)
        )

    def forward(self, moves, white_band, black_band):
        opening = reduce(self.trunk.features(moves), 'b n d -> b d', 'mean')
        white, black = self.band_emb(white_band), self.band_emb(black_band)
        return self.mlp(torch.cat((opening, white, black), dim = -1))
