"""Functions that put a model together from layers. The model goes by the function's name."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from dgr_runner.adapters.arrays.functions import class_for, names_in
from dgr_runner.adapters.keras.assembly import Variable
from dgr_runner.adapters.keras.library import keras
from dgr_runner.framework import AdjustArguments
from dgr_runner.opaque import Function, Model
from dgr_runner.recording.outcome import class_of, note_failed_check
from dgr_runner.recording.recorder import Recorder, blame

ASSEMBLY = {"Model", "Sequential"}
USE = {"fit", "evaluate", "predict", "GradientTape", "train_on_batch"}


class BuilderWatcher:
    def __init__(self, recorder: Recorder, adjust: AdjustArguments) -> None:
        self._recorder = recorder
        self._adjust = adjust
        self._layers = {name for name in dir(keras.layers) if name[0].isupper()}

    def watch(self, function: Function) -> Function:
        names = names_in(function.__code__)
        if not names & (ASSEMBLY | self._layers) or inspect.isgeneratorfunction(function):
            return function
        only_builds = bool(names & ASSEMBLY) and not names & USE

        @functools.wraps(function)
        def build(*args: object, **kwargs: object) -> Any:
            cls = class_for(function)
            if only_builds:
                (_, *rest), kwargs = self._adjust(cls, (None, *args), kwargs)
                args = tuple(rest)
            try:
                result = function(*args, **kwargs)
            except Exception as error:
                found = blame(error)
                if only_builds and found.phase in (None, "build") and not self._is_named(found.model):
                    note_failed_check(error)
                    found.phase, found.model = "build", object.__new__(cls)
                raise
            self._recorder.classes.add(cls)
            for model in result if isinstance(result, (tuple, list)) else [result]:
                if isinstance(model, keras.Model) and not self._is_named(model):
                    object.__setattr__(model, "_dgr_class", cls)
            return result

        return build

    def _is_named(self, model: Model) -> bool:
        cls = class_of(model)
        return not issubclass(cls, Variable) and self._recorder.project.symbol(cls) is not None
