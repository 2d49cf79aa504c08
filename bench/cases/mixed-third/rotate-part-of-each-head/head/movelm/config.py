from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    n_moves: int = 90
    max_plies: int = 24
    dim: int = 48
    heads: int = 4
    depth: int = 2
    rotary_frac: float = 0.5
    rotary_base: int = 200
    lr: float = 1e-3

    @property
    def dim_head(self):
        return self.dim // self.heads

    @property
    def dim_rotary(self):
        return int(self.dim_head * self.rotary_frac)
