from dataclasses import dataclass


@dataclass
class ModelConfig:
    vocab_size: int = 256
    max_positions: int = 24
    d_model: int = 90
    n_heads: int = 6
    n_layers: int = 2
    d_ff: int = 160
    dropout: float = 0.1


@dataclass
class TrainConfig:
    corpus: str = "corpus.txt"
    seq_len: int = 24
    batch_size: int = 12
    steps: int = 2000
    lr: float = 3e-4
