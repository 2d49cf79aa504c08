"""Digests of NumPy arrays, and the sizes of the data that a script makes up."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from dgr_runner.adapters.arrays.interception import Interception

DIGEST_VALUES = 24
CREATION = {"zeros", "ones", "full", "empty", "eye", "reshape", "concatenate", "stack"}
SAMPLING = {"rand", "randn", "randint", "random", "normal", "uniform", "standard_normal", "integers"}


def digest_of(values: object) -> list[float]:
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
