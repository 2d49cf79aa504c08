from dataclasses import dataclass


@dataclass
class GPTConfig:
    vocab_size: int = 28
    max_len: int = 40
    d_model: int = 64
    n_heads: int = 8
    n_layers: int = 3
    dropout: float = 0.1


@dataclass
class TrainConfig:
    steps: int = 20
    batch_size: int = 6
    lr: float = 2e-4
    seed: int = 7
