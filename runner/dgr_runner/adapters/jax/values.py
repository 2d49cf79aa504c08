"""Real arrays in place of abstract ones, made without compiling anything."""

from __future__ import annotations

import math
from typing import Any

import jax
import numpy as np
from jax._src import core

from dgr_runner.opaque import Function, Tensor
from dgr_runner.reading.signatures import signature_of

SAMPLERS = ("normal", "uniform", "truncated_normal")
SMALL = 100_000


def is_tracing() -> bool:
    return not core.trace_state_clean()


def is_key(array: Tensor) -> bool:
    return bool(
        jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key) or (array.dtype, array.shape) == (np.uint32, (2,))
    )


def made_up(like: Any) -> Tensor:
    """An array with the shape and type of `like`, that is real even inside a trace."""
    with jax.ensure_compile_time_eval():
        if jax.dtypes.issubdtype(like.dtype, jax.dtypes.prng_key):
            return jax.numpy.broadcast_to(jax.random.key(0), like.shape)
        if getattr(like, "weak_type", False) and like.shape == ():  # a strong one would have its function traced again
            return jax.device_put(np.zeros((), like.dtype).item())
        dtype = np.float32 if like.dtype == jax.dtypes.float0 else like.dtype
        is_filled = jax.dtypes.issubdtype(dtype, np.floating) and math.prod(like.shape) < SMALL
        return jax.device_put(np.full(like.shape, 0.5, dtype) if is_filled else np.zeros(like.shape, dtype))


def quick_sampler(real: Function) -> Function:
    """JAX compiles a generator for each shape, which is most of the time that a small model takes to build."""

    def sample(*args: object, **kwargs: object) -> Any:
        if is_tracing():
            return real(*args, **kwargs)
        like = jax.eval_shape(lambda: real(*args, **kwargs))
        return _sampled(real.__name__, like.shape, like.dtype)

    return sample


def _sampled(name: str, shape: Any, dtype: Any) -> Tensor:
    shape, dtype = tuple(map(int, shape)), jax.dtypes.canonicalize_dtype(dtype)
    if math.prod(shape) >= SMALL:
        return jax.device_put(np.zeros(shape, dtype))
    values = np.random.default_rng(0).uniform(0 if name == "uniform" else -1, 1, shape)
    return jax.device_put(np.asarray(values).astype(dtype))


class QuickRandom:
    """Stands in for `jax.random` inside the initialisers."""

    def __init__(self, real: object) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        real = getattr(self._real, name)
        if name not in SAMPLERS:
            return real

        def sample(*args: object, **kwargs: object) -> Any:
            # Even tracing a generator is slow.
            given = signature_of(real).bind(*args, **kwargs).arguments
            shape, dtype = given.get("shape") or (), given.get("dtype") or float
            shape = getattr(shape, "positional", shape)  # older initialisers pass a `NamedShape`
            return jax.numpy.full(shape, 0.5, dtype) if is_tracing() else _sampled(name, shape, dtype)

        return sample
