"""Inputs as NumPy arrays, which both frameworks take, and the sizes of the data that a script makes up."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.protocol import Value

DIGEST_VALUES = 24
CREATION = {"zeros", "ones", "full", "empty", "eye", "reshape", "concatenate", "stack"}
SAMPLING = {"rand", "randn", "randint", "random", "normal", "uniform", "standard_normal", "integers"}


def make_array(recipe: Value) -> Any:
    shape, fill = recipe["shape"], recipe.get("fill")
    dtype = recipe.get("dtype", "float32").replace("int64", "int32").replace("bfloat16", "float32")
    if fill == "lengths":
        return np.maximum(recipe["high"] - np.arange(shape[0]), 1).astype(dtype)
    if fill == "causal":
        return np.tril(np.ones(shape)).astype(dtype)
    if fill:
        kept = np.ones(shape, dtype=bool)
        kept[1:, ..., max(1, shape[-1] - 2) :] = False
        return (~kept if fill == "padding" else kept).astype(dtype)
    if dtype == "string":
        return np.full(shape, "some words", dtype=object)
    generator, high = np.random.default_rng(0), recipe.get("high", 2)
    values = generator.random(shape) if "float" in dtype else generator.integers(int(high > 2), high, shape)
    return np.asarray(values).astype(dtype)


def digest_of(values: Any) -> list[float]:
    flat = np.asarray(values).ravel()
    picked = flat[:: max(1, len(flat) // DIGEST_VALUES)][:DIGEST_VALUES] if flat.dtype.kind in "fiub" else []
    return [float(value) if math.isfinite(value) else 0.0 for value in picked]


def follow_made_up_data(interception: Interception) -> None:
    class Generator(np.random.Generator):
        pass

    for name in SAMPLING & set(vars(np.random.Generator)):
        setattr(Generator, name, getattr(np.random.Generator, name))
    interception.methods(Generator, SAMPLING)

    def seeded(name: str, value: Any) -> Any:
        if name == "default_rng":
            return lambda *args, **kwargs: Generator(value(*args, **kwargs).bit_generator)
        return interception.traced(name, value) if name in SAMPLING else value

    interception.substitute(np.random, seeded)
    interception.functions(np, CREATION.__contains__)
