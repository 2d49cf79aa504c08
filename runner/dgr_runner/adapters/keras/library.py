"""The Keras that this job uses, and what differs between its backends and releases."""

from __future__ import annotations

import importlib
import os
from typing import Any, Callable

import numpy as np

from dgr_runner.opaque import Model, Tensor

# `tf.keras` is whichever Keras that release of TensorFlow goes with: 3, 2 or the `tf_keras` package.
_legacy = os.environ["KERAS_BACKEND"] == "tensorflow" and os.environ.get("TF_USE_LEGACY_KERAS") in ("1", "true", "True")
PACKAGE = "tf_keras" if _legacy else "keras"
_package: Any = importlib.import_module(PACKAGE)
IS_KERAS_3 = hasattr(_package, "ops")
BACKEND = os.environ["KERAS_BACKEND"] if IS_KERAS_3 else "tensorflow"
engine: Any = importlib.import_module(BACKEND)
# Up to 2.12 the package is the implementation, and its public names are in a module of their own.
keras: Any = _package if hasattr(_package, "src") else importlib.import_module("keras.api._v2.keras")
internals: Any = getattr(_package, "src", _package)
KerasTensor: Any = keras.KerasTensor if IS_KERAS_3 else internals.engine.keras_tensor.KerasTensor
Functional: Any = internals.models.functional.Functional if IS_KERAS_3 else internals.engine.functional.Functional


def tensor_classes() -> tuple[type, ...]:
    if BACKEND == "jax":
        return engine.core.Tracer, importlib.import_module("jax._src.array").ArrayImpl
    return (engine.Tensor,)


def array_kinds() -> tuple[type, ...]:
    own = (engine.ShapeDtypeStruct,) if BACKEND == "jax" else ()
    variables = (keras.Variable,) if IS_KERAS_3 else ()
    native = (engine.Variable, engine.RaggedTensor, engine.SparseTensor) if BACKEND == "tensorflow" else ()
    return (np.ndarray, KerasTensor, *tensor_classes(), *own, *variables, *native)


def to_tensor(array: Tensor) -> Tensor:
    return (
        keras.ops.convert_to_tensor(array) if IS_KERAS_3 and array.dtype != object else engine.convert_to_tensor(array)
    )


def to_numpy(array: Tensor) -> Any:
    """Nothing for an array that has no values."""
    try:
        return np.array(array.detach() if BACKEND == "torch" and hasattr(array, "detach") else array)
    except Exception:
        return None


def parts_of(model: Model) -> list[Any]:
    return list(model._flatten_layers(include_self=False))


def graph_of(model: Model) -> Any:
    """The graph of layers behind a Functional model, or behind a Sequential one that knows its input."""
    graph = getattr(model, "_functional", None) or model
    return graph if isinstance(graph, Functional) and getattr(graph, "inputs", None) else None


def differentiate(
    model: Model, forward: Callable[[], Any], outputs_in: Callable[[Any], list[Any]], backward: bool
) -> Any:
    """Runs `forward`, then takes the gradient of all that it returns."""

    def total(outputs: object) -> Any:
        floats = [output for output in outputs_in(outputs) if "float" in str(output.dtype)]
        return sum(keras.ops.sum(keras.ops.cast(output, "float32")) for output in floats) if floats else None

    if BACKEND == "jax":
        return _abstractly(model, forward, total, backward)
    if not backward:
        return forward()
    if BACKEND == "torch":
        outputs = forward()
        if (loss := total(outputs)) is not None and loss.requires_grad:
            loss.backward()
        return outputs
    with engine.GradientTape() as tape:
        outputs = forward()
    if floats := [output for output in outputs_in(outputs) if output.dtype.is_floating]:
        tape.gradient(floats, model.trainable_weights)
    return outputs


def _abstractly(model: Model, forward: Callable[[], Any], total: Callable[[Any], Any], backward: bool) -> Any:
    """JAX compiles each operation that it really runs, which takes far longer than tracing it."""
    variables = model.trainable_variables

    def run(values: list[Any]) -> tuple[Any, Any]:
        with keras.StatelessScope(state_mapping=list(zip(variables, values)), initialize_variables=False):
            outputs = forward()
            loss = total(outputs)
        return (0.0 if loss is None else loss), outputs

    function = engine.grad(run, has_aux=True) if backward else run
    try:
        return engine.eval_shape(function, [variable.value for variable in variables])[1]
    except engine.errors.JAXTypeError:
        return forward()  # it reads its values
    finally:
        keras.src.backend.common.variables.initialize_all_variables()
