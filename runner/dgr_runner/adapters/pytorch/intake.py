"""What a module's first layers say about the input that it takes."""

from __future__ import annotations

from typing import Any

from torch import nn

from dgr_runner.adapters.base import Intake
from dgr_runner.adapters.pytorch.tensors import shape_of

Layout = list["int | str"]
LAYERS_CONSULTED = 4
ANY_WIDTH = 64


def intake_of(model: Any) -> Intake:
    layers = list(model.modules())
    tables = [int(layer.num_embeddings) for layer in layers if isinstance(layer, (nn.Embedding, nn.EmbeddingBag))]
    names = " ".join(type(layer).__name__.lower() for layer in layers)
    sequential = any(word in names for word in ("attention", "attn", "transformer", "lstm", "gru", "rnn"))
    found = [layouts for layer in layers if (layouts := _layouts(layer, sequential))][:LAYERS_CONSULTED]
    generic: list[Layout] = [["batch", ANY_WIDTH, "side", "side"], ["batch", "length", ANY_WIDTH], ["batch", ANY_WIDTH]]
    layouts = [layout for group in found for layout in group] + generic
    first = next((layer for layer in layers if isinstance(layer, nn.Embedding) or _layouts(layer, False)), None)
    return Intake(
        layouts=[layout for index, layout in enumerate(layouts) if layout not in layouts[:index]],
        vocabulary=min(tables) if tables else None,
        takes_tokens=isinstance(first, nn.Embedding),
        sizes={size for parameter in model.parameters() for size in shape_of(parameter)}
        | {int(value) for layer in layers for value in vars(layer).values() if isinstance(value, int)},
    )


def _layouts(layer: Any, sequential: bool) -> list[Layout]:
    if isinstance(layer, nn.modules.conv._ConvNd):
        channels = int(layer.in_channels) or 3
        if len(layer.kernel_size) == 1:
            return [["batch", channels, "samples"], ["batch", "length", channels]]
        return [["batch", channels, *["side"] * len(layer.kernel_size)]]
    if isinstance(layer, (nn.BatchNorm2d, nn.InstanceNorm2d, nn.GroupNorm)):
        return [["batch", int(getattr(layer, "num_features", 0) or getattr(layer, "num_channels", 3)), "side", "side"]]
    if isinstance(layer, nn.RNNBase):
        return [["batch", "length", int(layer.input_size)]]
    if isinstance(layer, nn.MultiheadAttention):
        return [["batch", "length", int(layer.embed_dim)]]
    if isinstance(layer, nn.LayerNorm):
        width, sequential = int(layer.normalized_shape[-1]), True
    elif isinstance(layer, (nn.Linear, nn.RNNCellBase, nn.BatchNorm1d)):
        width = int(
            getattr(layer, "in_features", 0)
            or getattr(layer, "input_size", 0)
            or getattr(layer, "num_features", ANY_WIDTH)
        )
    else:
        return []
    flat: list[Layout] = [["batch", width], ["batch", "length", width]]
    return [*(flat[::-1] if sequential else flat), ["batch", "length", "length", width]]
