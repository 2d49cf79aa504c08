from .resnet import ECGResNet


def build_model(cfg):
    return ECGResNet(**cfg["model"])
