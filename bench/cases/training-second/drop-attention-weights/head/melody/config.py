from dataclasses import dataclass


@dataclass
class MelodyConfig:
    pitches: int = 40
    max_notes: int = 14
    width: int = 24
    heads: int = 4
    depth: int = 2
    dropout: float = 0.05
    attention_dropout: float = 0.15
