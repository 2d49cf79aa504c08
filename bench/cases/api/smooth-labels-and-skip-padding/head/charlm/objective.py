from .backend import nn

PAD_ID = 0


def build_criterion():
    return nn.CrossEntropyLoss(ignore_index=PAD_ID, label_smoothing=0.1, reduction="average")
