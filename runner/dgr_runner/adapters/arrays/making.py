"""Makes an input."""

import numpy


def make_array(shape: list[int], dtype: str = "float32", high: int = 2, fill: str = "") -> numpy.ndarray:
    dtype = dtype.replace("int64", "int32").replace("bfloat16", "float32")
    if fill == "lengths":
        return numpy.maximum(high - numpy.arange(shape[0]), 1).astype(dtype)
    if fill == "causal":
        return numpy.tril(numpy.ones(shape)).astype(dtype)
    if fill:
        kept = numpy.ones(shape, dtype=bool)
        kept[1:, ..., max(1, shape[-1] - 2) :] = False
        return (~kept if fill == "padding" else kept).astype(dtype)
    if dtype == "string":
        return numpy.full(shape, "some words", dtype=object)
    generator = numpy.random.default_rng(0)
    values = generator.random(shape) if "float" in dtype else generator.integers(int(high > 2), high, shape)
    return numpy.asarray(values).astype(dtype)
