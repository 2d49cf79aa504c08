"""Constructor arguments that a framework's users all name alike."""

from __future__ import annotations

import re

from dgr_runner.protocol import Value
from dgr_runner.recipes.guesses import guesses

SHAPES = ([64, 64, 3], [128, 6], [64], [224, 224, 3], [32, 32, 32, 1], [256, 256, 3])
INPUT_SHAPES: list[Value] = [{**recipe, "tuple": True} for recipe in guesses(*SHAPES)]
CONVENTIONS: dict[str, list[tuple[str, list[Value]]]] = {
    "keras": [
        (r"^((input|img|image|in)_)?shape$", INPUT_SHAPES),
        (r"^(input|img|image)_(size|dim)$", [*guesses(64), *INPUT_SHAPES, {**guesses([64, 64])[0], "tuple": True}]),
    ],
    "jax": [
        (r"^rngs$", [{"symbol": "flax.nnx:Rngs", "args": {"default": {"value": 0}}}]),
        (r"(^|_)(rng|key)$", [{"symbol": "jax.random:PRNGKey", "args": {"seed": {"value": 0}}}]),
        (r"dtype$", [{"symbol": "jax.numpy:float32"}]),
    ],
}


def conventional(framework: str, name: str) -> list[Value]:
    return next((values for pattern, values in CONVENTIONS.get(framework, []) if re.search(pattern, name)), [])
