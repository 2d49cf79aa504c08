from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    vocab_size: int = 40
    context: int = 12
    d_model: int = 48
    n_heads: int = 6
    n_layers: int = 2
    dropout: float = 0.1
    lr: float = 3e-4
