"""Sees Flax linen modules being made, initialised and applied."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
from typing import Any

import jax
from flax import linen

from dgr_runner import patches
from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.arrays.layer_rules import Layer
from dgr_runner.adapters.constructors import classes_run_by, register, watch_constructor, watch_subclasses
from dgr_runner.adapters.jax.calls import Calls, Style
from dgr_runner.framework import AdjustArguments
from dgr_runner.loading.absent import refuse_absent
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tree
from dgr_runner.provenance.axes import Axes

DECORATORS = {"compact", "nowrap", "compact_name_scope", "with_partitioning", "with_logical_partitioning"}


class Linen(Style):
    base = linen.Module

    def __init__(self, calls: Calls) -> None:
        super().__init__(calls)
        self._roots: list[tuple[Any, bool]] = []  # each module that is being applied, and whether for the first time
        self._applied: set[int] = set()
        self._made_for: dict[tuple[int, str], list[Axes]] = {}
        self._cloning = 0

    def install(self, interception: Interception, adjust: AdjustArguments) -> None:
        module = linen.Module
        real_post_init, real_clone = module.__post_init__, module.clone

        def post_init(instance: object) -> None:
            vars(instance)["_dgr_built"] = self._tracer.project.here()
            real_post_init(instance)

        @functools.wraps(real_clone)
        def clone(instance: object, *args: object, **kwargs: object) -> Any:
            self._cloning += 1
            try:
                copy = real_clone(instance, *args, **kwargs)
            finally:
                self._cloning -= 1
            vars(copy)["_dgr_built"] = vars(instance).get("_dgr_built")
            return copy

        def adjust_new(cls: type, args: Args, kwargs: Kwargs) -> Any:
            return (args, kwargs) if self._cloning else adjust(cls, args, kwargs)

        patches.replace(module, "__post_init__", post_init)
        patches.replace(module, "clone", clone)
        patches.replace(module, "apply", self._entering(module.apply, applies=True))
        patches.replace(module, "init_with_output", self._entering(module.init_with_output, applies=False))
        watch_subclasses(
            module, self._recorder.project, lambda cls: watch_constructor(cls, self._recorder, adjust_new, self._built)
        )
        interception.methods(module, ["param"])
        interception.functions(linen, lambda name: name not in DECORATORS)
        patches.enter(linen.intercept_methods(self._intercept))

    def layers(self, model: Model) -> list[tuple[str, dict[str, Any]]]:
        """A module makes its layers as it runs, so beforehand only its source tells what they are."""
        project = self._tracer.project
        found: list[Any] = [type(model)]
        for cls in found:
            scope = vars(inspect.getmodule(cls) or cls)
            named = (scope.get(word) for word in _source(cls).replace("(", " ").replace(",", " ").split())
            found += {c for c in named if isinstance(c, type) and c not in found and project.symbol(c)}
        return [(_source(cls), _settings(model) if cls is type(model) else {}) for cls in found]

    def run(self, model: Model, args: Args, kwargs: Kwargs, training: bool) -> Any:
        key = jax.random.key(0)
        rngs = {"params": key, "dropout": key}
        outputs, variables = model.init_with_output(rngs, *args, **kwargs)
        if not training or "params" not in variables:
            return outputs

        def forward(params: Tree) -> Any:
            self._recorder.steps.clear()
            return model.apply({**variables, "params": params}, *args, **kwargs, rngs=rngs, mutable=True)[0]

        return self._calls.differentiate(forward, variables["params"], backward=True)

    def _built(self, model: Model) -> None:
        if not self._cloning and self._known(model) is model:
            register(self._recorder, model, list(_settings(model).values()))

    def _known(self, model: Model) -> Any:
        """Modules are values: scripts make an equal one wherever they need it."""
        for known in [*self._recorder.models, *(capture.model for capture in self._recorder.captures)]:
            with contextlib.suppress(Exception):
                if type(known) is type(model) and known == model:
                    return known
        return model

    def _entering(self, real: Function, applies: bool) -> Function:
        @functools.wraps(real)
        def enter(model: Model, *args: object, **kwargs: object) -> Any:
            if self._tracer.stack:
                return real(model, *args, **kwargs)
            refuse_absent(*args, *kwargs.values())
            root = self._known(model)
            self._roots.append((root, applies and id(root) not in self._applied))
            if applies:
                self._applied.add(id(root))
            else:
                self._made_for = {key: axes for key, axes in self._made_for.items() if key[0] != id(root)}
            self._recorder.calling += 1
            try:
                with self._tracer.blaming("forward", root):
                    return self._calls.transforms.abstractly(lambda: real(model, *args, **kwargs))
            finally:
                self._recorder.calling -= 1
                self._roots.pop()

        return enter

    def _intercept(self, method: Function, args: Args, kwargs: Kwargs, context: Any) -> Any:
        module, tracer = context.module, self._tracer
        own = [cls for cls in type(module).__mro__ if tracer.project.symbol(cls)]
        if context.method_name == "setup" or module.scope is None or (tracer.in_leaf and not own):
            return method(*args, **kwargs)
        root, first_applied = self._roots[-1] if self._roots else (module, False)
        if context.method_name == "__call__" and self._roots and not module.path:
            # What `init` gets is often a dummy.
            self._calls.capture(root, args, kwargs, batched=True, replace=first_applied)
        name = ".".join(module.path)
        layer = Layer(
            kind=type(module).__name__,
            name=name,
            leaf=not own and not isinstance(module, linen.Sequential),
            built=vars(module).get("_dgr_built"),
            settings=_settings(module),
            made_for=self._made_for.setdefault((id(root), name), []),
        )
        result = self._calls.run(root, layer, lambda: method(*args, **kwargs), args, kwargs)
        self._recorder.classes.update(classes_run_by(own[0], context.method_name) if own else ())
        return result


def _settings(module: Model) -> dict[str, Any]:
    fields = {
        field.name: vars(module).get(field.name) for field in dataclasses.fields(module) if field.name != "parent"
    }
    held = fields.get("cell") or fields.get("forward_rnn") or fields.get("config")
    inner = _settings(held) if isinstance(held, linen.Module) else getattr(held, "__dict__", None)
    return {**(inner or {}), **fields}


@functools.cache
def _source(cls: type) -> str:
    try:
        return inspect.getsource(cls)
    except (OSError, TypeError):
        return cls.__name__
