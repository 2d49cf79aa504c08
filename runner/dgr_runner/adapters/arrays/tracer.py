"""Records the layers and operations that a project's code calls, and blames them for their errors."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Callable

from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.arrays.losses import LossWatcher, maker_of
from dgr_runner.adapters.arrays.rules import Operation
from dgr_runner.adapters.arrays.table import Arrays, shape_of
from dgr_runner.loading.absent import Interrupted, refuse_absent
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tensor
from dgr_runner.protocol import Phase, Site, Step
from dgr_runner.provenance.axes import input_axes, named_inputs
from dgr_runner.provenance.sizes import Size, recent_checks
from dgr_runner.recording.outcome import note_failed_check
from dgr_runner.recording.recorder import Recorder, blame

MOST_OUTPUTS = 8


class Tracer:
    def __init__(self, recorder: Recorder, arrays: Arrays) -> None:
        self.recorder = recorder
        self.arrays = arrays
        self.project = recorder.project
        self.losses = LossWatcher(self.project, arrays)
        self.stack: list[Layer] = []
        self.capturing = True  # until we start to call models ourselves

    @property
    def in_leaf(self) -> bool:
        return bool(self.stack) and self.stack[-1].leaf

    def operation(self, name: str, function: Function, args: Args, kwargs: Kwargs, given: Any) -> Any:
        """`given` is `args` in the order in which they are written, which differs for reflected operators."""
        arrays, site = self.arrays, self.project.here()
        operands = arrays.within((given, kwargs), 3)[:32]
        flags = [arrays.from_model(operand) for operand in operands]
        # Outside models, only what is done with their outputs matters.
        is_step = bool(self.recorder.calling) or any(flags)
        operation = Operation(name, given, kwargs, [*map(arrays.axes, operands)], site, flags[:2] == [False, True])
        recent_checks.clear()
        try:
            result = function(*plain(args), **plain(kwargs))
        except Exception as error:
            refuse_absent(*args, *kwargs.values())
            if (is_step or self.recorder.building) and blame(error).step is None:
                blame(error).step = self.step(name, operands, site)
                blame(error).disagreement = operation.disagreement(error)
            raise
        outputs = arrays.within(result, 2)[:MOST_OUTPUTS]
        for output in outputs:
            if not any(output is operand for operand in operands):
                arrays.set_axes(output, operation.axes(shape_of(output)), any(flags), maker_of(name, {}, site))
        if is_step and outputs and operands:
            self.losses.operation(name, operands, site, in_model=bool(self.stack))
            self.recorder.record({**self.step(name, operands, site), "output": arrays.describe(outputs[0])})
        return result

    def layer(self, layer: Layer, run: Callable[[], Any], inputs: object) -> Any:
        """A layer of the framework is one step; one of the project is the steps taken inside it."""
        arrays = self.arrays
        operands = arrays.within(inputs)[:32]
        sources = [arrays.axes(operand) for operand in operands]
        site = layer.applied or self.project.here() or layer.built
        self.stack.append(layer)
        self.recorder.calling += 1
        try:
            result = run()
            if layer.leaf and (outputs := arrays.within(result)[:MOST_OUTPUTS]):
                maker = maker_of(layer.kind, layer.settings, layer.built)
                for output in outputs:
                    if not any(output is operand for operand in operands):
                        arrays.set_axes(output, layer.axes(sources, shape_of(output), site), True, maker)
                self.recorder.record({**self.step(layer.kind, operands, site), "output": arrays.describe(outputs[-1])})
        except Exception as error:
            found = blame(error)
            if found.step is None and layer.leaf:
                found.step = self.step(layer.kind, operands, site)
                found.disagreement = layer.disagreement(sources, error, site)
            elif found.step is None:
                note_failed_check(error)
                found.step = self.step(layer.kind, operands, site)
            raise
        finally:
            self.stack.pop()
            self.recorder.calling -= 1
        refuse_absent(result)
        if not layer.made_for:
            layer.made_for.extend(sources)
        return result

    @contextlib.contextmanager
    def model_call(self, model: Model, args: Sequence[Any], kwargs: Kwargs) -> Iterator[None]:
        """Around a call that no other model makes."""
        if self.recorder.importer.importing:
            raise Interrupted
        refuse_absent(*args, *kwargs.values())
        self.recorder.calls += 1
        for name, value in named_inputs(args, kwargs):
            for index, array in enumerate(self.arrays.within(value)[:MOST_OUTPUTS]):
                self._mark_input(name if array is value else f"{name}[{index}]", array)
        with self.blaming("forward", model):
            yield

    @contextlib.contextmanager
    def blaming(self, phase: Phase, model: Model) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            note_failed_check(error)
            if phase != "backward" or blame(error).phase is None:
                blame(error).phase, blame(error).model = phase, model
            raise

    def step(self, op: str, operands: list[Tensor], site: Site | None) -> Step:
        step: Step = {"op": op, "inputs": [shape_of(operand) for operand in operands[:4]]}
        if site:
            step["site"] = site
        if self.stack:
            layer = self.stack[-1]
            step["layer"], step["leaf"] = layer.name, layer.leaf and op == layer.kind
            if layer.built:
                step["built"] = layer.built
        return step

    def _mark_input(self, name: str, array: Tensor) -> None:
        if not self.arrays.from_model(array):
            self.arrays.set_axes(array, input_axes(name, self.arrays.axes(array)), from_model=True)
        self.recorder.steps.append({"op": "input", "layer": name, "output": self.arrays.describe(array)})


def plain(value: Any) -> Any:
    """Without the integers that remember their origins, since libraries often ask for exactly `int`."""
    if type(value) in (list, tuple) and len(value) < 64:
        return type(value)(map(plain, value))
    if type(value) is dict:
        return {key: plain(item) for key, item in value.items()}
    return int(value) if isinstance(value, Size) else value
