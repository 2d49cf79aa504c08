"""Functions that stand for a model: builders in Keras, and functions over a parameter tree in JAX."""

from __future__ import annotations

import inspect
from types import CodeType

from dgr_runner.opaque import Function
from dgr_runner.reading.signatures import signature_of

_classes: dict[Function, type] = {}


def class_for(function: Function, base: type = object) -> type:
    """A class with the function's name, module and parameters, for the parts of the runner that deal in classes."""
    if function not in _classes:

        def init() -> None: ...

        signature = signature_of(function)
        instance = inspect.Parameter("_instance", inspect.Parameter.POSITIONAL_ONLY)
        vars(init)["__signature__"] = signature.replace(parameters=[instance, *signature.parameters.values()])
        _classes[function] = type(function.__name__, (base,), {"__module__": function.__module__, "__init__": init})
    return _classes[function]


def names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
