from .classifier import RatingClassifier
from .text_cnn import TextCNN

__all__ = ["RatingClassifier", "TextCNN"]
