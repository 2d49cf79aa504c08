from .backend import nn


def build_criterion():
    return nn.CrossEntropyLoss()
