"""Sees layers being built and called, on symbolic tensors and on real ones."""

from __future__ import annotations

import functools
import inspect
from collections import Counter
from typing import Any

from dgr_runner import patches
from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.arrays.making import make_array
from dgr_runner.adapters.arrays.table import shape_of
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.adapters.constructors import classes_run_by, watch_constructor, watch_subclasses
from dgr_runner.adapters.keras.assembly import AssemblyWatcher
from dgr_runner.adapters.keras.errors import first_blamed
from dgr_runner.adapters.keras.library import (
    BACKEND,
    Functional,
    KerasTensor,
    engine,
    graph_of,
    keras,
    to_numpy,
)
from dgr_runner.adapters.keras.records import record_of, settings_of
from dgr_runner.framework import AdjustArguments
from dgr_runner.loading.absent import refuse_absent
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tensor
from dgr_runner.provenance.axes import first_unequal, origins_in
from dgr_runner.reading.signatures import signature_of
from dgr_runner.recording.recorder import Capture, blame


class LayerWatcher:
    def __init__(self, tracer: Tracer, interception: Interception) -> None:
        self.numbering: Counter[str] = Counter()
        self._tracer = tracer
        self._interception = interception
        self._recorder = tracer.recorder
        self._arrays = tracer.arrays
        self._parents: list[Model] = []

    def install(self, adjust: AdjustArguments) -> None:
        base, assembly = keras.layers.Layer, AssemblyWatcher(self._tracer, self._parents)
        real_init, real_call, real_build = base.__init__, base.__call__, base._maybe_build

        @functools.wraps(real_init)
        def init(layer: Model, *args: object, **kwargs: Any) -> None:
            real_init(layer, *args, **kwargs)
            self._name(layer, kwargs.get("name"))

        def new(cls: Any, *args: Any, **kwargs: Any) -> Any:
            layer = real_new(cls, *args, **kwargs)
            given = {**dict(zip(list(signature_of(cls.__init__).parameters)[1:], args)), **kwargs}
            # `Bidirectional` keeps only copies of the layer that it is given.
            held = record_of(given["layer"]).arguments if isinstance(given.get("layer"), base) else {}
            record_of(layer).arguments = {**held, **{name: size for name, size in given.items() if origins_in(size)}}
            return layer

        def maybe_build(layer: Model, *args: object) -> None:
            # Keras may run `call` to build what a layer holds, and then runs it again.
            count = len(self._recorder.steps)
            real_build(layer, *args)
            del self._recorder.steps[count:]

        def watch(cls: object) -> None:
            watch_constructor(cls, self._recorder, adjust, assembly.built)
            if inspect.isfunction(vars(cls).get("build")) and self._recorder.job["explain"]:
                patches.wrap(cls, "build", self._with_measured_shape)

        vars(init)["__signature__"] = signature_of(real_init)
        if self._recorder.job["explain"]:
            real_new = base.__new__
            patches.replace(base, "__new__", staticmethod(new))
        patches.replace(base, "__init__", init)
        patches.replace(base, "_maybe_build", maybe_build)
        patches.replace(base, "__call__", lambda layer, /, *args, **kwargs: self._call(real_call, layer, args, kwargs))
        watch_subclasses(base, self._recorder.project, watch)
        self._interception.methods(base, ["add_weight"])
        assembly.install()

    def call_symbolically(self, model: Model, inputs: object) -> Any:
        """Passes symbolic tensors through each layer of a graph, which Keras itself would skip."""
        self._parents.append(model)
        try:
            with self._tracer.model_call(model, (inputs,), {}):
                outputs = graph_of(model).call(inputs)
        finally:
            self._parents.pop()
        self._ran(model)
        return outputs

    def _ran(self, layer: Model) -> None:
        self._recorder.classes.update(
            [*classes_run_by(type(layer), "call"), vars(layer).get("_dgr_class", type(layer))]
        )

    def _name(self, layer: Model, given: str | None) -> None:
        """Keras numbers layers across the process, so its names would depend on how many attempts came before."""
        record = record_of(layer)
        record.built, record.name = self._tracer.project.here(), given or layer.name.rstrip("0123456789").rstrip("_")
        if not given and not self._tracer.in_leaf:
            self.numbering[record.name] += 1
            record.name += f"_{count - 1}" if (count := self.numbering[record.name]) > 1 else ""

    def _with_measured_shape(self, real: Function) -> Function:
        @functools.wraps(real)
        def build(layer: Model, *args: object, **kwargs: object) -> Any:
            def measured(shape: object) -> Any:
                is_shape = type(shape) is tuple and all(size is None or isinstance(size, int) for size in shape)
                return self._interception.measured(KerasTensor(shape), shape) if is_shape else shape

            return real(layer, *map(measured, args), **{name: measured(shape) for name, shape in kwargs.items()})

        return build

    def _call(self, real: Function, layer: Model, args: Args, kwargs: Kwargs) -> Any:
        tracer = self._tracer
        is_own = any(map(tracer.project.symbol, type(layer).__mro__[:-3]))
        in_pipeline = BACKEND == "tensorflow" and not tracer.stack and engine.inside_function()
        if (tracer.in_leaf and not is_own) or in_pipeline:
            return real(layer, *args, **kwargs)
        refuse_absent(*args, *kwargs.values())
        operands = self._arrays.within((args, kwargs))
        symbolic = any(isinstance(operand, KerasTensor) for operand in operands)
        is_model = isinstance(layer, keras.Model)
        described = self._describe(layer, leaf=not is_own and not is_model, joins_graph=symbolic)
        if tracer.stack or symbolic:
            self._recorder.models[:] = [model for model in self._recorder.models if model is not layer]

        def run() -> Any:
            for operand in operands[::-1]:  # Keras passes on copies, which are known by their shapes
                self._arrays.set_axes(operand, self._arrays.axes(operand), from_model=True)
            self._parents.append(layer)
            try:
                outputs = real(layer, *args, **kwargs)
            except Exception as error:
                self._check_declared_inputs(layer, described, operands, error)
                raise first_blamed(error) from first_blamed(error).__cause__
            finally:
                self._parents.pop()
            for output in [] if described.leaf else self._arrays.within(outputs):
                self._arrays.set_axes(output, self._arrays.axes(output), from_model=True)
            return outputs

        if tracer.stack or self._recorder.building:
            outputs = tracer.layer(described, run, (args, kwargs))
        elif symbolic:
            with tracer.blaming("build", None):
                outputs = tracer.layer(described, run, (args, kwargs))
        elif is_own or is_model:
            self._capture(layer, args, kwargs)
            with tracer.model_call(layer, args, kwargs):
                outputs = tracer.layer(described, run, (args, kwargs))
        elif any(map(self._arrays.from_model, operands)):
            outputs = tracer.layer(described, run, (args, kwargs))
        else:
            return real(layer, *args, **kwargs)
        self._ran(layer)
        return outputs

    def _describe(self, layer: Model, leaf: bool, joins_graph: bool) -> Layer:
        record, parent = record_of(layer), self._parents[-1] if self._parents else None
        by_graph = isinstance(parent, (Functional, keras.Sequential))
        if joins_graph and not by_graph:
            record.applied = self._tracer.project.here()
        fields = {**vars(parent), **vars(parent).get("_modules", {})} if parent is not None and not by_graph else {}
        name = next((key for key, value in fields.items() if value is layer), record.name)
        above = self._tracer.stack[-1].name if self._tracer.stack else ""
        is_root = not self._tracer.stack and not joins_graph and not leaf
        path = "" if is_root else f"{above}.{name}".lstrip(".")
        applied = (record.applied or record.built) if by_graph else None
        return Layer(type(layer).__name__, path, leaf, record.built, applied, settings_of(layer), record.made_for)

    def _check_declared_inputs(self, model: Model, described: Layer, operands: list[Tensor], error: Exception) -> None:
        graph = graph_of(model)
        if graph is None:
            return
        pairs = [
            (want, have)
            for declared, given in zip(graph.inputs, operands)
            if len(declared.shape) == len(shape_of(given))
            for size, want, have in zip(declared.shape, self._arrays.axes(declared), self._arrays.axes(given))
            if size is not None
        ]
        # A Sequential model lets a wrong size in, and fails at the first layer that minds.
        found = blame(first_blamed(error))
        if found.step and not first_unequal(pairs):
            return
        step = found.step = self._tracer.step("Input", operands, self._tracer.project.here() or described.built)
        step["layer"], step["leaf"] = f"{described.name}.input".lstrip("."), True
        if built := record_of(graph.inputs[0]._keras_history[0]).built:
            step["built"] = built
        found.disagreement = first_unequal(pairs)

    def _capture(self, model: Model, args: Args, kwargs: Kwargs) -> None:
        captures = self._recorder.captures
        if not self._tracer.capturing or self._recorder.importer.importing or any(c.model is model for c in captures):
            return

        def kept(tensor: Tensor) -> Any:
            array, info = to_numpy(tensor), self._arrays.describe(tensor)
            if array is None or list(array.shape) != info["shape"]:
                array = make_array([abs(size) for size in info["shape"]], info["dtype"])
            self._arrays.carry(tensor, array)
            return array

        settings = {name: value for name, value in kwargs.items() if name != "training"}
        kept_args, kept_settings = self._arrays.map((args, settings), kept)
        captures.append(Capture(model, kept_args, kept_settings, self._tracer.project.here(), True))
