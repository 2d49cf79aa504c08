from dataclasses import dataclass


@dataclass
class ModelConfig:
    vocab_size: int = 256
    max_positions: int = 48
    d_model: int = 64
    n_heads: int = 4
    n_layers: int = 2
    d_ff: int = 160
    dropout: float = 0.1


@dataclass
class TrainConfig:
    corpus: str = "corpus.txt"
    seq_len: int = 48
    batch_size: int = 12
    steps: int = 5000
    lr: float = 3e-4
