from .config import ModelConfig, TrainConfig
from .model import CharLM

__all__ = ["CharLM", "ModelConfig", "TrainConfig"]
