"""Which of Keras's and its backend's functions are steps."""

from __future__ import annotations

import functools
import inspect
import sys
from typing import Any

from dgr_runner import patches
from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.arrays.table import shape_of
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.adapters.keras.library import BACKEND, IS_KERAS_3, PACKAGE, KerasTensor, engine, keras, tensor_classes
from dgr_runner.adapters.keras.stand_ins import stand_in
from dgr_runner.loading.absent import refuse_absent
from dgr_runner.opaque import Function, Model, Tensor
from dgr_runner.provenance.sizes import Origin, origin_of
from dgr_runner.reading.signatures import signature_of
from dgr_runner.recording.recorder import blame

NOT_STEPS = {"function", "custom_gradient", "recompute_grad", "py_function", "numpy_function", "device", "print"}
DATA_HELPERS = {"to_categorical", "pad_sequences"}
FUNCTION_MODULES = ("ops", "random", "activations", "losses", "backend")


def trace_operations(tracer: Tracer, interception: Interception) -> None:
    def shape(real: Function) -> Function:
        def measure(array: Tensor) -> Any:
            sizes = real(array)
            return (
                interception.measured(array, sizes) if type(sizes) is tuple and tracer.arrays.is_array(array) else sizes
            )

        return measure if tracer.recorder.job["explain"] else real

    def change(all_functions: bool, name: str, value: object) -> Any:
        if isinstance(value, type) and issubclass(value, keras.layers.Layer) and not issubclass(value, keras.Model):
            _blame_settings(value)
        if not inspect.isfunction(value) or name in NOT_STEPS:
            return value
        if name == "shape":
            return shape(value)
        if name in DATA_HELPERS or (all_functions and name not in ("get", "serialize", "deserialize")):
            return interception.traced(name, value)
        return stand_in(name, value)

    for name, module in list(sys.modules.items()):
        parts = name.split(".")
        if parts[0] == PACKAGE and not {"src", "legacy"} & set(parts) and inspect.ismodule(module):
            interception.substitute(module, functools.partial(change, parts[-1] in FUNCTION_MODULES))
    for cls in (KerasTensor, *tensor_classes(), *([keras.Variable] if IS_KERAS_3 else [])):
        interception.methods(cls)
    interception.shapes(KerasTensor, _same_kind)
    if BACKEND == "tensorflow":
        for module in (engine, engine.nn, engine.math, engine.linalg, engine.image, engine.random):
            interception.substitute(module, functools.partial(change, True))
        for cls in (engine.Tensor, *engine.Tensor.__subclasses__()):
            for owner in (cls, *cls.__subclasses__()):
                if "shape" in vars(owner):
                    interception.shapes(owner, _same_kind)
    elif BACKEND == "jax":
        interception.functions(engine.numpy)
        interception.shapes(engine.core.Tracer)
    _follow_inputs(tracer)


@functools.cache
def _blame_settings(cls: Any) -> None:
    """A layer that refuses its settings is a model that cannot be built, and not a stumble of the script."""
    real = vars(cls).get("__init__")

    def init(*args: Any, **kwargs: Any) -> None:
        try:
            real(*args, **kwargs)
        except (TypeError, ValueError) as error:
            refuse_absent(*args, *kwargs.values())
            blame(error).phase = "build"
            raise

    if real:
        patches.replace(cls, "__init__", functools.wraps(real)(init))
        vars(init)["__signature__"] = signature_of(real)


def _same_kind(shape: Any, sizes: tuple[Any, ...]) -> Any:
    if isinstance(shape, tuple) or not sizes:
        return sizes or shape
    marked = type(shape)(shape)
    marked._dims = sizes  # a TensorShape's constructor would make plain integers of them
    return marked


def _follow_inputs(tracer: Tracer) -> None:
    """The sizes of an `Input` are the code's own, unless they come from an argument that we made up."""
    real = keras.layers.InputLayer.__init__

    @functools.wraps(real)
    def init(layer: Model, *args: object, **kwargs: object) -> None:
        refuse_absent(*args, *kwargs.values())
        real(layer, *args, **kwargs)
        written = next((value for value in (*args, *kwargs.values()) if isinstance(value, (list, tuple))), ())
        tensor = layer.output
        if not isinstance(tensor, KerasTensor):
            return
        axes = [Origin("input", size, label=f"input0:{axis}") for axis, size in enumerate(shape_of(tensor))]
        for axis, size in zip(range(len(axes) - 1, 0, -1), written[::-1]):
            if isinstance(size, int):
                given = origin_of(size)
                is_ours = any(origin.kind == "guess" for origin in given.ancestry())
                axes[axis] = Origin("input", given.value, (given,), axes[axis].label) if is_ours else given
        if not tracer.stack:
            tracer.arrays.set_axes(tensor, axes, from_model=True)
            tracer.recorder.steps.append({"op": "input", "layer": "input0", "output": tracer.arrays.describe(tensor)})

    vars(init)["__signature__"] = signature_of(real)
    patches.replace(keras.layers.InputLayer, "__init__", init)
