"""Sees Functional and Sequential models being put together."""

from __future__ import annotations

import functools
import re
import sys
from types import FrameType
from typing import Any, Callable

from dgr_runner import patches
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.adapters.constructors import register
from dgr_runner.adapters.keras.library import Functional, keras, parts_of
from dgr_runner.adapters.keras.records import record_of
from dgr_runner.loading.absent import refuse_absent
from dgr_runner.opaque import Model
from dgr_runner.reading.signatures import signature_of

ASSIGNED = re.compile(r"\s*(?:self\.)?(\w+)\s*=[^=]")


class Variable:
    """The base of a class that stands for a model with no name but that of its variable."""


class AssemblyWatcher:
    def __init__(self, tracer: Tracer, parents: list[Model]) -> None:
        """`parents` holds the models whose layers are being called, innermost last."""
        self._tracer = tracer
        self._recorder = tracer.recorder
        self._parents = parents

    def install(self) -> None:
        for cls in (Functional, keras.Sequential):
            patches.wrap(cls, "__init__", self._assembling)
        if hasattr(keras.Sequential, "_maybe_rebuild"):
            patches.wrap(keras.Sequential, "_maybe_rebuild", self._rebuilding)

    def built(self, model: Model) -> None:
        if isinstance(model, keras.Model):
            register(self._recorder, model, parts_of(model))

    def _assembling(self, real: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(real)
        def init(model: Model, *args: object, **kwargs: object) -> None:
            caller = sys._getframe(1)
            path = self._tracer.project.relative(caller.f_code.co_filename)
            if self._recorder.inside_model or not path:
                return real(model, *args, **kwargs)
            refuse_absent(*args, *kwargs.values())
            self._name(model, path, caller)
            with self._tracer.blaming("build", model):
                real(model, *args, **kwargs)
            self.built(model)

        vars(init)["__signature__"] = signature_of(real)
        return init

    def _name(self, model: Model, path: str, caller: FrameType) -> None:
        assigned = ASSIGNED.match(self._tracer.project.source(path).split("\n")[caller.f_lineno - 1])
        name = assigned[1] if assigned else "model"
        model.__dict__["_dgr_class"] = type(name, (Variable,), {"__module__": caller.f_globals["__name__"]})

    def _rebuilding(self, real: Callable[[Any], None]) -> Callable[[Any], None]:
        def rebuild(model: Model) -> None:
            # Each `add` calls all the layers again.
            steps, record = self._recorder.steps, record_of(model)
            stale = set(map(id, record.steps))
            steps[:] = [step for step in steps if id(step) not in stale]
            count = len(steps)
            self._parents.append(model)
            try:
                real(model)
            finally:
                self._parents.pop()
                record.steps = steps[count:]

        return rebuild
