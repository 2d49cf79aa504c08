from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    alphabet: int = 22
    length: int = 14
    dim: int = 24
    heads: int = 4
    hidden: int = 40
    layers: int = 3
    families: int = 7
