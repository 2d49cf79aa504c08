"""Stock layers for the arguments of a constructor that must be layers, by framework."""

from __future__ import annotations

from dgr_runner.names import vocabulary
from dgr_runner.names.words import Names
from dgr_runner.protocol import Value
from dgr_runner.recipes.guesses import WIDTH

ANY_LAYER = "dgr_runner.adapters.pytorch.stand_ins:StandInLayer"
# For each kind of name, the classes to try and what it takes to construct them.
LAYERS: dict[str, list[tuple[Names | None, str, dict[str, int]]]] = {
    "pytorch": [
        (vocabulary.BATCH_NORM, "torch.nn:BatchNorm2d", {"num_features": WIDTH}),
        (vocabulary.LAYER_NORM, "torch.nn:LayerNorm", {"normalized_shape": WIDTH}),
        (vocabulary.ACTIVATION, "torch.nn:ReLU", {}),
        (vocabulary.CONVOLUTION, "torch.nn:Conv2d", {"in_channels": WIDTH, "out_channels": WIDTH, "kernel_size": 1}),
        (vocabulary.LINEAR, "torch.nn:Linear", {"in_features": WIDTH, "out_features": WIDTH}),
        (vocabulary.EMBEDDING, "torch.nn:Embedding", {"num_embeddings": 96, "embedding_dim": WIDTH}),
        (vocabulary.LOSS, "torch.nn:MSELoss", {}),
        (None, ANY_LAYER, {}),
    ],
    "keras": [
        (vocabulary.BATCH_NORM, "keras.layers:BatchNormalization", {}),
        (vocabulary.CONVOLUTION, "keras.layers:Conv2D", {"filters": WIDTH, "kernel_size": 1}),
        (None, "keras.layers:Dense", {"units": WIDTH}),
    ],
    "jax": [
        (vocabulary.NORM, "flax.linen:LayerNorm", {}),
        (vocabulary.CONVOLUTION, "flax.linen:Conv", {"features": WIDTH, "kernel_size": 1}),
        (None, "flax.linen:Dense", {"features": WIDTH}),
    ],
}


def stock_layers(framework: str, name: str, constructed: bool) -> list[Value]:
    found: list[Value] = []
    for names, symbol, arguments in LAYERS.get(framework, []):
        if names is None or name in names:
            found.append({"symbol": symbol, "guessed": True})
            if constructed:
                found[-1]["args"] = {key: {"value": value, "guessed": True} for key, value in arguments.items()}
    return found
