"""What linen modules, NNX modules and plain functions share when they are called."""

from __future__ import annotations

from typing import Any, Callable

import jax

from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.adapters.jax.transforms import Transforms
from dgr_runner.loading.absent import refuse_absent
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tree
from dgr_runner.recording.recorder import Capture


class Style:
    """One way to write a model in JAX."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._tracer = calls.tracer
        self._recorder = calls.recorder

    def entry_point(self, model: Model) -> Function | None:
        return model.__call__ if callable(model) else None


class Calls:
    def __init__(self, tracer: Tracer, transforms: Transforms) -> None:
        self.tracer = tracer
        self.transforms = transforms
        self.recorder = tracer.recorder
        self.unbatched: set[int] = set()  # captured arrays whose first axis may be anything

    def run(self, owner: object, layer: Layer, function: Callable[[], Any], args: Args, kwargs: Kwargs) -> Any:
        if self.tracer.stack or self.recorder.building:
            return self.tracer.layer(layer, function, (args, kwargs))
        with self.tracer.model_call(owner, args, kwargs):
            return self.tracer.layer(layer, function, (args, kwargs))

    def capture(self, model: Model, args: Args, kwargs: Kwargs, batched: bool, replace: bool = False) -> None:
        tracer, captures = self.tracer, self.recorder.captures
        if tracer.stack or self.recorder.building or self.recorder.importer.importing or not tracer.capturing:
            return
        refuse_absent(*args, *kwargs.values())
        earlier = next((index for index, capture in enumerate(captures) if capture.model is model), len(captures))
        if replace or earlier == len(captures):
            args, kwargs = self.transforms.stand_in((args, kwargs))
            arrays = tracer.arrays.within((args, kwargs))
            if not batched or self.transforms.mapped or (arrays and arrays[0].ndim < 2):
                self.unbatched.update(map(id, arrays))
            captures[earlier : earlier + 1] = [Capture(model, args, kwargs, tracer.project.here(), True)]

    def differentiate(self, forward: Callable[[Any], Any], weights: Tree, backward: bool) -> Any:
        """Returns what `forward(weights)` does, having traced the gradient of all of it too."""
        if not backward:
            return forward(weights)
        results: list[Any] = []

        def total(traced: object) -> tuple[Any, Any]:
            self.transforms.carry(weights, traced)
            results.append(self.tracer.arrays.within(forward(traced)))
            floats = [array for array in results[0] if jax.dtypes.issubdtype(array.dtype, jax.numpy.floating)]
            return sum((array.astype("float32").sum() for array in floats), 0.0), results[0]

        _, outputs = jax.grad(total, has_aux=True, allow_int=True)(weights)
        self.recorder.differentiated = True
        self.transforms.carry(results[0], outputs)
        return outputs
