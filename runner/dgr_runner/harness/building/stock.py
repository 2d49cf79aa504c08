"""Stock layers for the arguments of a constructor that must be layers, by framework."""

from __future__ import annotations

import re

from dgr_runner.protocol import Value
from dgr_runner.recipes.guesses import WIDTH

ANY_LAYER = "dgr_runner.adapters.pytorch.stand_ins:StandInLayer"
# For each pattern of names, the classes to try and what it takes to construct them.
LAYERS: dict[str, list[tuple[str, str, dict[str, int]]]] = {
    "pytorch": [
        ("norm|bn", "torch.nn:BatchNorm2d", {"num_features": WIDTH}),
        ("norm|ln", "torch.nn:LayerNorm", {"normalized_shape": WIDTH}),
        ("act|nonlin", "torch.nn:ReLU", {}),
        ("conv", "torch.nn:Conv2d", {"in_channels": WIDTH, "out_channels": WIDTH, "kernel_size": 1}),
        ("linear|proj|fc", "torch.nn:Linear", {"in_features": WIDTH, "out_features": WIDTH}),
        ("emb", "torch.nn:Embedding", {"num_embeddings": 96, "embedding_dim": WIDTH}),
        ("loss|criterion", "torch.nn:MSELoss", {}),
        ("", ANY_LAYER, {}),
    ],
    "keras": [
        ("norm|bn", "keras.layers:BatchNormalization", {}),
        ("conv", "keras.layers:Conv2D", {"filters": WIDTH, "kernel_size": 1}),
        ("", "keras.layers:Dense", {"units": WIDTH}),
    ],
    "jax": [
        ("norm|bn|ln", "flax.linen:LayerNorm", {}),
        ("conv", "flax.linen:Conv", {"features": WIDTH, "kernel_size": 1}),
        ("", "flax.linen:Dense", {"features": WIDTH}),
    ],
}


def stock_layers(framework: str, name: str, constructed: bool) -> list[Value]:
    found: list[Value] = []
    for pattern, symbol, arguments in LAYERS.get(framework, []):
        if re.search(pattern, name.lower()):
            found.append({"symbol": symbol, "guessed": True})
            if constructed:
                found[-1]["args"] = {key: {"value": value, "guessed": True} for key, value in arguments.items()}
    return found
