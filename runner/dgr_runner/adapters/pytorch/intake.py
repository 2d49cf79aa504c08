"""What a module's first layers say about the input that it takes."""

from __future__ import annotations

import math
import re

from torch import nn

from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.framework import Intake
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Args, Kwargs, Model
from dgr_runner.reading.signatures import parameters_of

Layout = list["int | str"]
LAYERS_CONSULTED = 4
ANY_WIDTH = 64
ARGUMENTS = "_dgr_arguments"


def note_arguments(cls: type, args: Args, kwargs: Kwargs) -> None:
    """A size that the constructor only computes with is kept nowhere. `args` starts with the instance."""
    parameters = parameters_of(cls)
    given = {**{name: p.default for name, p in parameters.items()}, **dict(zip(parameters, args[1:])), **kwargs}
    args[0].__dict__[ARGUMENTS] = {name: value for name, value in given.items() if isinstance(value, (int, tuple))}


def intake_of(model: Model) -> Intake:
    layers = list(model.modules())
    tables = [int(layer.num_embeddings) for layer in layers if isinstance(layer, (nn.Embedding, nn.EmbeddingBag))]
    names = " ".join(type(layer).__name__.lower() for layer in layers)
    sequential = any(word in names for word in ("attention", "attn", "transformer", "lstm", "gru", "rnn"))
    found = [layouts for layer in layers if (layouts := _layouts(layer, sequential))][:LAYERS_CONSULTED]
    generic: list[Layout] = [["batch", ANY_WIDTH, "side", "side"], ["batch", "length", ANY_WIDTH], ["batch", ANY_WIDTH]]
    named = _named_sizes(layers)
    # A module without the usual layers has only its own weights and settings to go by.
    loose = [shape_of(parameter) for parameter in model.parameters(recurse=False)]
    widths = [
        *(max(shape) for shape in loose if shape),
        *(size for name, size in named.items() if name in vocabulary.WIDTH),
    ]
    for width in [] if found else widths[:2]:
        found.append([["batch", "length", width], ["batch", width, "side", "side"], ["batch", width]])
    known = next((axis for group in found for axis in group[0] if isinstance(axis, int)), ANY_WIDTH)
    rearranged: list[Layout] = [
        ["batch", "length", known],
        ["batch", known, "side", "side"],
        ["batch", "side", "side", known],
        ["batch", known, "length"],
        ["batch", known, "side", "side", "side"],
    ]
    layouts = [layout for group in found for layout in group]
    layouts += [*rearranged, *generic] if found else [*generic, *rearranged]
    first = next((layer for layer in layers if isinstance(layer, nn.Embedding) or _layouts(layer, False)), None)
    return Intake(
        layouts=[layout for index, layout in enumerate(layouts) if layout not in layouts[:index]],
        vocabulary=min(tables) if tables else None,
        takes_tokens=isinstance(first, nn.Embedding),
        sizes={size for parameter in model.parameters() for size in shape_of(parameter)}
        | {int(value) for layer in layers for value in vars(layer).values() if isinstance(value, int)},
        named=named,
        patch=math.prod(shape_of(first.weight)[1:]) if first is not None and isinstance(first, nn.Conv3d) else None,
    )


def _named_sizes(layers: list[Model]) -> dict[str, int]:
    """The outermost holder of a name has the say."""
    named: dict[str, int] = {}
    for layer in layers[:40]:
        settings = [getattr(vars(layer).get(name), "__dict__", {}) for name in ("config", "cfg", "args")]
        settings.append(vars(layer).get(ARGUMENTS, {}))
        for name, value in (item for fields in [vars(layer), *settings] for item in fields.items()):
            size = value[0] if isinstance(value, (tuple, list)) and value else value
            if isinstance(size, int) and not isinstance(size, bool) and size > 0:
                named.setdefault(name, int(size))
    return named


def _layouts(layer: Model, sequential: bool) -> list[Layout]:
    if isinstance(layer, nn.modules.conv._ConvNd):
        channels = int(layer.in_channels) or 3
        if len(layer.kernel_size) == 1:
            return [["batch", channels, "samples"], ["batch", "length", channels]]
        return [["batch", channels, *["side"] * len(layer.kernel_size)]]
    if isinstance(layer, (nn.BatchNorm2d, nn.InstanceNorm2d, nn.GroupNorm)):
        return [["batch", int(getattr(layer, "num_features", 0) or getattr(layer, "num_channels", 3)), "side", "side"]]
    if type(layer).__name__ == "Rearrange" and re.match(r"\w+ \w+ \(.*?\) \(.*?\) ->", layer.pattern):
        return [["batch", channels, "side", "side"] for channels in (3, 1)]  # an image, cut into patches
    if isinstance(layer, nn.RNNBase):
        return [["batch", "length", int(layer.input_size)]]
    if isinstance(layer, nn.MultiheadAttention):
        return [["batch", "length", int(layer.embed_dim)]]
    if isinstance(layer, nn.LayerNorm):
        width, sequential = int(layer.normalized_shape[-1]), True
    elif isinstance(layer, nn.BatchNorm3d):
        return [["batch", int(layer.num_features), "side", "side", "side"]]
    elif isinstance(layer, (nn.Linear, nn.RNNCellBase, nn.BatchNorm1d)):
        width = int(
            getattr(layer, "in_features", 0)
            or getattr(layer, "input_size", 0)
            or getattr(layer, "num_features", ANY_WIDTH)
        )
    else:
        return []
    flat: list[Layout] = [["batch", width], ["batch", "length", width]]
    images = _flattened_images(width) if isinstance(layer, nn.Linear) and not sequential else []
    return [*(flat[::-1] if sequential else flat), *images, ["batch", "length", "length", width]]


def _flattened_images(width: int) -> list[Layout]:
    """784 is 1 x 28 x 28."""
    sides = {channels: math.isqrt(width // channels) for channels in (1, 3)}
    return [["batch", n, side, side] for n, side in sides.items() if n * side * side == width and side > 16]
