"""Constructor arguments that a framework's users all name alike."""

from __future__ import annotations

from dgr_runner.names import vocabulary
from dgr_runner.names.words import Names
from dgr_runner.protocol import Value
from dgr_runner.recipes.guesses import guesses

SHAPES = ([64, 64, 3], [128, 6], [64], [224, 224, 3], [32, 32, 32, 1], [256, 256, 3])
INPUT_SHAPES: list[Value] = [{**recipe, "tuple": True} for recipe in guesses(*SHAPES)]
CONVENTIONS: dict[str, list[tuple[Names, list[Value]]]] = {
    "keras": [
        (vocabulary.INPUT_SHAPE, INPUT_SHAPES),
        (vocabulary.INPUT_SIDE_OR_WIDTH, [*guesses(64), *INPUT_SHAPES, {**guesses([64, 64])[0], "tuple": True}]),
    ],
    "jax": [
        (vocabulary.RANDOM_STREAMS, [{"symbol": "flax.nnx:Rngs", "args": {"default": {"value": 0}}}]),
        (vocabulary.RANDOM_KEY, [{"symbol": "jax.random:PRNGKey", "args": {"seed": {"value": 0}}}]),
        (vocabulary.DTYPE, [{"symbol": "jax.numpy:float32"}]),
    ],
}


def conventional(framework: str, name: str) -> list[Value]:
    return next((values for names, values in CONVENTIONS.get(framework, []) if name in names), [])
