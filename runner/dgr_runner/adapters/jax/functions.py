"""Plain functions over a parameter tree. Only a call that the project makes can tell what such a function takes."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable

import jax

from dgr_runner.adapters.arrays.functions import class_for, names_in
from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.arrays.layouts import without
from dgr_runner.adapters.jax.calls import Calls, Style
from dgr_runner.adapters.jax.values import is_tracing
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Args, Function, Kwargs, Tree
from dgr_runner.reading.signatures import signature_of
from dgr_runner.recording.recorder import blame

DRIVES = {"grad", "value_and_grad", "apply_updates", "print"}


class FunctionModel:
    """A function with the parameters that the project gave it."""

    function: Function
    position: int
    name: str
    weights: Tree


class Functions(Style):
    base = FunctionModel

    def __init__(self, calls: Calls) -> None:
        super().__init__(calls)
        self._models: dict[Function, FunctionModel] = {}

    def watch(self, function: Function) -> Function:
        names = list(signature_of(function).parameters)
        position = next((index for index, name in enumerate(names) if name in vocabulary.WEIGHTS), None)
        if position is None or inspect.isgeneratorfunction(function):
            return function
        used = names_in(function.__code__)
        applies_a_module = "apply" in used and "apply" not in function.__globals__ and function.__name__ != "apply"
        is_caller = bool(function.__name__ in vocabulary.USES_A_MODEL or used & DRIVES or applies_a_module)

        @functools.wraps(function)
        def call(*args: object, **kwargs: object) -> Any:
            arrays = self._tracer.arrays
            weights = args[position] if position < len(args) else kwargs.get(names[position])
            inputs = (
                (*args[:position], *args[position + 1 :]),
                {k: v for k, v in kwargs.items() if k != names[position]},
            )
            if arrays.is_array(weights) or not arrays.within(weights) or not arrays.within(inputs):
                return function(*args, **kwargs)
            model = self._model(function, call, position, names[position])
            if is_caller and not self._tracer.stack and self._tracer.capturing:
                return self._as_last_resort(model, lambda: function(*args, **kwargs))
            if not self._tracer.stack and not hasattr(model, "weights"):
                model.weights = self._calls.transforms.stand_in(weights)
            self._calls.capture(model, *inputs, batched=False)
            layer = Layer(function.__name__, function.__name__ if self._tracer.stack else "", False, None)
            result = self._calls.run(model, layer, lambda: function(*args, **kwargs), *inputs)
            self._recorder.classes.add(type(model))
            return result

        return call

    def entry_point(self, model: FunctionModel) -> Function | None:
        return without(model.function, lambda p: p.name == model.name) if hasattr(model, "weights") else None

    def layers(self, model: FunctionModel) -> list[tuple[str, dict[str, Any]]]:
        return [("", {})]

    def run(self, model: FunctionModel, args: Args, kwargs: Kwargs, training: bool) -> Any:
        def forward(weights: Tree) -> Any:
            if len(args) < model.position:
                return model.function(*args, **kwargs, **{model.name: weights})
            return model.function(*args[: model.position], weights, *args[model.position :], **kwargs)

        only_arrays = all(map(self._tracer.arrays.is_array, jax.tree_util.tree_leaves(model.weights)))
        return self._calls.differentiate(forward, model.weights, training and only_arrays)

    def _model(self, function: Function, watched: Function, position: int, name: str) -> FunctionModel:
        if function not in self._models:
            model: FunctionModel = object.__new__(class_for(function, FunctionModel))
            self._models[function] = model
            model.function, model.position, model.name = watched, position, name
        return self._models[function]

    def _as_last_resort(self, model: FunctionModel, run: Callable[[], Any]) -> Any:
        """A loss that applies the parameters itself, and calls no model, is the model."""
        recorder, calls = self._recorder, self._recorder.calls
        try:
            result = run()
        except Exception as error:
            if recorder.calls == calls == 0 and is_tracing() and blame(error).step and not blame(error).phase:
                blame(error).phase, blame(error).model = "forward", model
            raise
        if recorder.calls == calls == 0 and is_tracing():
            recorder.calls += 1
            recorder.models.append(model)
        recorder.classes.add(type(model))
        return result
