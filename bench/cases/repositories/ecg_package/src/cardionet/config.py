import yaml


def load_config(path="configs/resnet.yaml"):
    with open(path) as f:
        return yaml.safe_load(f)
