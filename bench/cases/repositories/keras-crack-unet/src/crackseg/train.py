from pathlib import Path

import numpy as np
import yaml

from crackseg.unet import build_unet


def train(config_path="configs/concrete.yaml"):
    config = yaml.safe_load(Path(config_path).read_text())
    size = config["model"]["tile_size"]
    tiles = np.random.default_rng(0).random((4, size, size, 1), dtype=np.float32)
    masks = (tiles < 0.1).astype(np.float32)
    model = build_unet(**config["model"])
    model.compile(optimizer="sgd", loss="binary_crossentropy")
    model.fit(tiles, masks, verbose=0, **config["train"])
    return model


if __name__ == "__main__":
    train().summary()
