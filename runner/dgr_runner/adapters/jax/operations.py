"""Which of JAX's functions are steps."""

from __future__ import annotations

import importlib
import re
from typing import Any

import jax

from dgr_runner import patches
from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.jax.transforms import LOOPS, Transforms
from dgr_runner.adapters.jax.values import SAMPLERS, QuickRandom, quick_sampler
from dgr_runner.opaque import Library

# JAX recognises these by identity when they are passed to a reduction.
MONOIDS = {"add", "mul", "max", "min", "bitwise_or", "bitwise_and"}
LOSSES = re.compile(r"loss|entropy|error|divergence|distance|similarity|smooth_labels")


def trace_operations(interception: Interception, transforms: Transforms) -> None:
    def lax(name: str, value: Any) -> Any:
        if name in LOOPS:
            return transforms.loop(name, value)
        is_step = callable(value) and not isinstance(value, type) and name not in MONOIDS
        return interception.traced(name, value) if is_step else value

    def random(name: str, value: Any) -> Any:
        if name in SAMPLERS:
            return interception.traced(name, quick_sampler(value))
        return interception.traced(name, value) if name in ("randint", "bernoulli", "categorical") else value

    for module in (jax.numpy, jax.nn, jax.image):
        interception.functions(module)
    interception.substitute(jax.lax, lax)
    interception.substitute(jax.random, random)
    trace_initialisers(interception, jax.nn.initializers)
    for cls in (jax.core.Tracer, importlib.import_module("jax._src.array").ArrayImpl):
        interception.methods(cls)
        interception.shapes(cls)
    initializers = importlib.import_module("jax._src.nn.initializers")
    patches.wrap(initializers, "random", QuickRandom)


def trace_losses(interception: Interception, optax: Library) -> None:
    for module in (optax, getattr(optax, "losses", None)):
        if module:
            interception.functions(module, LOSSES.search)


def trace_initialisers(interception: Interception, module: Library) -> None:
    interception.substitute(module, lambda name, value: _initialiser(interception, name, value))


def _initialiser(interception: Interception, name: str, value: object) -> Any:
    """Most of these return the function that makes the array."""
    if name in ("zeros", "ones"):
        return interception.traced(name, value)
    if name.islower() and callable(value):
        return lambda *args, **kwargs: interception.traced(name, value(*args, **kwargs))
    return value
