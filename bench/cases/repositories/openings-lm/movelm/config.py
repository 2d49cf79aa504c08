from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    n_moves: int = 90
    max_plies: int = 24
    dim: int = 48
    heads: int = 4
    depth: int = 2
    lr: float = 1e-3

    @property
    def dim_head(self):
        return self.dim // self.heads
