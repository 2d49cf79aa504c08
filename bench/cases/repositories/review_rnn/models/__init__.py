from .classifier import RatingClassifier

__all__ = ["RatingClassifier"]
