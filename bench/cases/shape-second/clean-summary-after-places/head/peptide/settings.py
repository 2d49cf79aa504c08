from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    alphabet: int = 22
    length: int = 18
    dim: int = 24
    heads: int = 4
    hidden: int = 40
    layers: int = 2
    families: int = 7
