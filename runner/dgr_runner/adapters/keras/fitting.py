"""Has `fit`, `evaluate` and `predict` take one real step on a few rows, and sees the losses in it."""

from __future__ import annotations

import functools
import inspect
import itertools
from typing import Any

import numpy as np

from dgr_runner import patches
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.adapters.constructors import classes_run_by, watch_subclasses
from dgr_runner.adapters.keras.batches import FirstBatch, rows_in
from dgr_runner.adapters.keras.errors import first_blamed
from dgr_runner.adapters.keras.library import BACKEND, PACKAGE, graph_of, keras
from dgr_runner.loading.absent import Absent, Interrupted, refuse_absent
from dgr_runner.opaque import Function, Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import first_unequal
from dgr_runner.provenance.sizes import Disagreement, Origin
from dgr_runner.reading.signatures import signature_of
from dgr_runner.recipes.guesses import SHRUNK_BATCH
from dgr_runner.recording.recorder import blame

DATA = ("x", "y", "sample_weight")
LEFT_OUT = ("callbacks", "initial_epoch", "validation_batch_size", "validation_freq", "workers", "use_multiprocessing")
STEPS = ("compute_loss", "compute_metrics", "train_step", "test_step")
LARGEST_COPY = 20_000_000


class FitWatcher:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._recorder = tracer.recorder
        self._arrays = tracer.arrays
        self._running: list[tuple[Any, list[Any]]] = []  # each model with its labels

    def install(self) -> None:
        model = keras.Model
        patches.wrap(model, "compile", self._compiling)
        for name in ("fit", "evaluate", "predict"):
            patches.replace(model, name, self._shortened(name, getattr(model, name)))
        for name in STEPS:
            patches.replace(model, name, self._blaming(name, getattr(model, name)))
        watch_subclasses(model, self._recorder.project, self._watch_steps)
        patches.wrap(keras.losses.Loss, "__call__", self._loss)
        optimizer = keras.optimizers.Optimizer
        patches.wrap(optimizer, "apply_gradients", self._counting)

    def _watch_steps(self, cls: type) -> None:
        for name in STEPS:
            if inspect.isfunction(vars(cls).get(name)):
                patches.replace(cls, name, self._blaming(name, vars(cls)[name]))

    def _compiling(self, real: Function) -> Function:
        @functools.wraps(real)
        def compile(model: Model, *args: object, **kwargs: object) -> Any:
            refuse_absent(*args, *kwargs.values())
            model.__dict__["_dgr_compiled"] = self._tracer.project.here()
            # Compiled steps cannot be followed line by line. Those of JAX can, since it runs them to trace them.
            eager = {} if BACKEND == "jax" else {"run_eagerly": True, "jit_compile": False}
            return real(model, *args, **{**kwargs, **eager, "steps_per_execution": 1})

        return compile

    def _shortened(self, name: str, real: Function) -> Function:
        signature = signature_of(real)

        @functools.wraps(real)
        def run(model: Model, *args: object, **kwargs: object) -> Any:
            if self._running:
                return real(model, *args, **kwargs)  # `fit` validates
            if self._recorder.importer.importing:
                raise Interrupted
            settings = dict(signature.bind(model, *args, **kwargs).arguments)
            settings.update(settings.pop("kwargs", {}))
            del settings["self"]
            refuse_absent(*(settings.get(key) for key in (*DATA, "class_weight")))
            rows = rows_in(settings.get("x"))
            self._running.append((model, self._arrays.within(settings.get("y"))))
            try:
                result = real(model, **self._one_step(name, model, settings))
            except Exception as error:
                cause = first_blamed(error)
                if blame(cause).step and blame(cause).model is None:
                    blame(cause).model = model
                raise cause from cause.__cause__
            finally:
                self._running.pop()
                self._recorder.made_up_values = True
            self._recorder.classes.update(classes_run_by(type(model), "call")[:1])
            self._recorder.backward_passes += name == "fit"
            self._recorder.differentiated |= name == "fit"
            return self._for_all_rows(result, rows) if name == "predict" else result

        return run

    def _one_step(self, name: str, model: Model, given: dict[str, Any]) -> dict[str, Any]:
        settings = {key: value for key, value in given.items() if key not in LEFT_OUT}
        graph = graph_of(model)
        fixed = graph is not None and graph.inputs[0].shape[:1] != (None,)
        whole = bool(fixed or self._recorder.job["build"].get("fullBatches"))
        self._recorder.shrunk_batches |= not whole
        asked = settings.get("batch_size")
        batch = FirstBatch(self._arrays, (asked if isinstance(asked, int) else 32) if whole else SHRUNK_BATCH, whole)
        present = [key for key in DATA if settings.get(key) is not None]
        settings.update(zip(present, batch.of([settings[key] for key in present])))
        settings.update(batch_size=batch.size if rows_in(settings.get("x")) else None, verbose=0)
        if name != "fit":
            return {**settings, "steps": 1}
        held_out = settings.pop("validation_data", None)
        if isinstance(held_out, (tuple, list)):
            held_out = tuple(batch.of(list(held_out))) if self._is_present(*held_out) else None
        elif held_out is not None:
            held_out = batch.of([held_out])[0] if self._is_present(held_out) else None
        elif rows_in(settings.get("x")) and settings.pop("validation_split", 0):
            held_out = tuple(settings[key] for key in present)
        return {**settings, "validation_data": held_out, "epochs": 1, "steps_per_epoch": 1, "validation_steps": 1}

    @staticmethod
    def _is_present(*values: object) -> bool:
        return not any(isinstance(value, Absent) for value in values)

    def _for_all_rows(self, predictions: object, rows: int | None) -> Any:
        def repeated(array: Tensor) -> Any:
            shape = (rows or len(array), *array.shape[1:])
            full = np.resize(array, shape) if np.prod(shape) < LARGEST_COPY else np.broadcast_to(array[:1], shape)
            self._arrays.carry(array, full)
            return full

        self._recorder.cut_short |= rows is None
        return self._arrays.map(predictions, repeated)

    def _site(self) -> Site | None:
        return vars(self._running[-1][0]).get("_dgr_compiled") if self._running else None

    def _blaming(self, op: str, real: Function) -> Function:
        @functools.wraps(real)
        def run(*args: object, **kwargs: object) -> Any:
            self._recorder.calling += 1  # so that a script is not carried past a failure halfway through a step
            try:
                return real(*args, **kwargs)
            except Exception as error:
                if blame(first_blamed(error)).step is None:
                    blame(error).step = self._tracer.step(op, [], self._site() or self._tracer.project.here())
                raise
            finally:
                self._recorder.calling -= 1

        vars(run)["__signature__"] = signature_of(real)
        return run

    def _counting(self, real: Function) -> Function:
        @functools.wraps(real)
        def run(*args: object, **kwargs: object) -> Any:
            self._recorder.backward_passes += not self._running
            self._recorder.differentiated = True
            return real(*args, **kwargs)

        return run

    def _loss(self, real: Function) -> Function:
        @functools.wraps(real)
        def run(loss: Any, y_true: Tensor, y_pred: Tensor, *args: object, **kwargs: object) -> Any:
            refuse_absent(y_true, y_pred)
            arrays = self._arrays
            if not arrays.is_array(y_true) or not arrays.is_array(y_pred):
                return real(loss, y_true, y_pred, *args, **kwargs)
            for labels in self._running[-1][1] if self._running else ():
                if labels.shape[1:] == tuple(y_true.shape[1:]):
                    arrays.carry(labels, y_true)
            function = getattr(loss, "fn", None)
            name = getattr(function, "__name__", None) or loss.name or type(loss).__name__
            step = self._tracer.step(name, [y_pred, y_true], self._site() or self._tracer.project.here())
            try:
                value = real(loss, y_true, y_pred, *args, **kwargs)
            except Exception as error:
                if blame(error).step is None:
                    blame(error).step, blame(error).disagreement = step, self._disagreement(name, y_true, y_pred)
                raise
            if name.endswith("crossentropy") and getattr(function, "__module__", "").startswith(PACKAGE):
                from_logits = bool(loss._fn_kwargs.get("from_logits"))
                self._tracer.losses.cross_entropy(name, y_pred, from_logits, BACKEND == "tensorflow", step.get("site"))
            if arrays.is_array(value):
                self._recorder.record({**step, "output": arrays.describe(value)})
            return value

        return run

    def _disagreement(self, loss: str, y_true: Tensor, y_pred: Tensor) -> Disagreement | None:
        labels, outputs = self._arrays.axes(y_true), self._arrays.axes(y_pred)
        if found := first_unequal(zip(labels[:1], outputs[:1])):
            return found
        if "sparse" not in loss:
            return first_unequal(zip(labels[1:], outputs[1:])) if len(labels) == len(outputs) else None
        if len(labels) >= len(outputs) and labels[-1].value != 1:
            return None  # one-hot labels
        if found := first_unequal(zip(labels[1:], outputs[1:-1])):
            return found
        given = (
            itertools.chain.from_iterable(np.ravel(array) for array in self._running[-1][1]) if self._running else ()
        )
        classes = int(max(given, default=0)) + 1
        return Disagreement(outputs[-1], Origin("unknown", classes), "bounds") if classes > outputs[-1].value else None
