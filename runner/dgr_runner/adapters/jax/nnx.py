"""Sees Flax NNX modules being built and called, though every transform calls a copy."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from typing import Any

import jax
from flax import nnx

from dgr_runner import patches
from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.constructors import classes_run_by, register, watch_constructor, watch_subclasses
from dgr_runner.adapters.jax.calls import Calls, Style
from dgr_runner.adapters.jax.operations import trace_initialisers
from dgr_runner.adapters.jax.values import SAMPLERS
from dgr_runner.framework import AdjustArguments
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tree
from dgr_runner.protocol import Site
from dgr_runner.reading.signatures import signature_of

ARRAY_FUNCTIONS = {
    "avg_pool",
    "max_pool",
    "min_pool",
    "dot_product_attention",
    "make_attention_mask",
    "make_causal_mask",
}


class Nnx(Style):
    base = nnx.Module

    def __init__(self, calls: Calls) -> None:
        super().__init__(calls)
        # An attribute of ours would become part of the module's graph. The module is kept so that its id stays its own.
        self._built: dict[int, tuple[Any, Site | None]] = {}
        self._places: dict[int, tuple[str, Site | None]] = {}

    def install(self, interception: Interception, adjust: AdjustArguments) -> None:
        def new(cls: Any, *_: object, **__: object) -> Any:
            module = object.__new__(cls)
            self._built[id(module)] = module, self._tracer.project.here()
            self._recorder.progress += 1
            return module

        def watch(cls: object) -> None:
            watch_constructor(cls, self._recorder, adjust, self._register)
            self._watch_calls(cls)
            patches.replace(cls, "__signature__", _ConstructorSignature())

        for cls in _subclasses(nnx.Module):
            self._watch_calls(cls)
        patches.replace(nnx.Module, "__new__", new)
        watch_subclasses(nnx.Module, self._recorder.project, watch)
        interception.methods(nnx.Variable)
        interception.methods(nnx.Rngs, SAMPLERS)
        trace_initialisers(interception, nnx.initializers)
        interception.functions(nnx, lambda name: name in ARRAY_FUNCTIONS or hasattr(jax.nn, name))

    def layers(self, model: Model) -> list[tuple[str, dict[str, Any]]]:
        order = {key: index for index, key in enumerate(self._built)}
        modules = sorted((module for _, module in _modules(model)), key=lambda module: order.get(id(module), 0))
        return [(_kind(module), vars(module)) for module in [model, *modules]]

    def run(self, model: Model, args: Args, kwargs: Kwargs, training: bool) -> Any:
        graph, params, rest = nnx.split(model, nnx.Param, ...)

        def forward(weights: Tree) -> Any:
            # Variables change only at the level of tracing at which they were made.
            copy = nnx.merge(graph, *jax.tree_util.tree_map(lambda array: array, (weights, rest)))
            if not training:
                copy.eval()
            return copy(*args, **kwargs)

        return self._calls.differentiate(forward, params, training)

    def _register(self, model: Model) -> None:
        register(self._recorder, model, [module for _, module in _modules(model)])

    def _watch_calls(self, cls: object) -> None:
        real = vars(cls).get("__call__")
        if inspect.isfunction(real):
            patches.replace(
                cls,
                "__call__",
                functools.wraps(real)(lambda module, /, *args, **kwargs: self._call(real, module, args, kwargs)),
            )

    def _call(self, real: Function, module: Model, args: Args, kwargs: Kwargs) -> Any:
        tracer = self._tracer
        own = any(map(tracer.project.symbol, type(module).__mro__))
        if tracer.in_leaf and not own:
            return real(module, *args, **kwargs)
        leaf = not own and not isinstance(module, nnx.Sequential)
        owner = module if tracer.stack else self._enter(module)
        if not leaf and id(owner) in self._built:
            self._calls.capture(owner, args, kwargs, batched=True)
        name, built = self._places.get(id(module), (type(module).__name__, None))
        layer = Layer(type(module).__name__, name, leaf, built, settings=_settings(module))
        result = self._calls.run(owner, layer, lambda: real(module, *args, **kwargs), args, kwargs)
        self._recorder.classes.update(classes_run_by(type(module), "__call__"))
        return result

    def _enter(self, module: Model) -> Any:
        """Returns the module of which this one is a copy."""
        built = [known for known, _ in self._built.values() if type(known) is type(module)]
        alike = (known for known in built[::-1] if _outline(known) == _outline(module))
        owner = module if id(module) in self._built else next(alike, module)
        sites = {path: self._built.get(id(part), (None, None))[1] for path, part in _modules(owner)}
        self._places = {id(part): (path, sites.get(path)) for path, part in _modules(module)}
        return owner


class _ConstructorSignature:
    """NNX's metaclass hides what a module's constructor takes."""

    def __get__(self, instance: object, cls: Any) -> inspect.Signature | None:
        signature = signature_of(cls.__init__)
        return signature.replace(parameters=list(signature.parameters.values())[1:]) if instance is None else None


def unwrap(value: object) -> Any:
    if not isinstance(value, nnx.Variable):
        return value
    return value.get_raw_value() if hasattr(type(value), "get_raw_value") else value.raw_value


def _modules(model: Model) -> list[tuple[str, Any]]:
    nodes = nnx.iter_graph(model)
    return [(".".join(map(str, path)), node) for path, node in nodes if isinstance(node, nnx.Module)]


def _outline(model: Model) -> list[Any]:
    return [getattr(leaf, "shape", None) for leaf in jax.tree_util.tree_leaves(nnx.state(model, nnx.Param))]


def _settings(module: Model) -> dict[str, Any]:
    held = vars(module).get("cell", vars(module).get("forward_rnn"))
    return {**(_settings(held) if isinstance(held, nnx.Module) else {}), **vars(module)}


def _kind(module: Model) -> str:
    is_convolution = isinstance(module, (nnx.Conv, nnx.ConvTranspose))
    return f"Conv{len(module.kernel_size)}D" if is_convolution else type(module).__name__


def _subclasses(cls: Any) -> Iterator[Any]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
