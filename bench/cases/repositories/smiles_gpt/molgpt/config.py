from dataclasses import dataclass


@dataclass
class GPTConfig:
    vocab_size: int = 28
    max_len: int = 40
    d_model: int = 48
    n_heads: int = 4
    n_layers: int = 2
    dropout: float = 0.1


@dataclass
class TrainConfig:
    steps: int = 20
    batch_size: int = 6
    lr: float = 3e-4
    seed: int = 7
