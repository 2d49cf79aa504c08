from .config import GPTConfig, TrainConfig
from .model import MolGPT

__all__ = ["GPTConfig", "MolGPT", "TrainConfig"]
