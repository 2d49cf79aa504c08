"""Follows arrays through `jit`, `grad`, `vmap` and `scan`, and evaluates abstractly what JAX would compile."""

from __future__ import annotations

import functools
from typing import Any, Callable

import jax

from dgr_runner.adapters.arrays.interception import Interception
from dgr_runner.adapters.arrays.table import shape_of
from dgr_runner.adapters.arrays.tracer import Tracer, plain, refuse_absent
from dgr_runner.adapters.jax.values import is_tracing, made_up
from dgr_runner.loading.absent import Interrupted
from dgr_runner.provenance.axes import argument, first_unequal
from dgr_runner.recording.outcome import note_failed_check
from dgr_runner.recording.recorder import blame

COMPILED = ("jit", "pmap")
GRADIENTS = ("grad", "value_and_grad")
MAPS = ("vmap", "pmap")
MOST_STEPS_CONFIRMED = 60  # each real operation is compiled, in about a thirtieth of a second
NEEDS_VALUES = (jax.errors.JAXTypeError, jax.errors.JAXIndexError, jax.errors.UnexpectedTracerError)


class Transforms:
    def __init__(self, tracer: Tracer) -> None:
        self.mapped = 0  # calls of `vmap` and `scan` that are running, inside which there may be no batch axis
        self._tracer = tracer
        self._recorder = tracer.recorder
        self._arrays = tracer.arrays
        self._confirms = self._recorder.job["explain"]  # the failure that is being explained is met first

    def install(self, interception: Interception, library: str) -> None:
        """Besides the project, modules whose names start with `library` get our transforms."""
        jax.config.update("jax_traceback_filtering", "off")

        def change(name: str, value: Any) -> Any:
            return functools.partial(self._transform, name, value) if name in (*COMPILED, *GRADIENTS, *MAPS) else value

        interception.substitute(jax, change, lambda frame: frame.f_globals.get("__name__", "").startswith(library))

    def carry(self, source: Any, target: Any) -> None:
        """Two trees of one structure, from either side of a transform."""
        sources, targets = ([*filter(self._is_value, jax.tree_util.tree_leaves(tree))] for tree in (source, target))
        for old, new in zip(sources, targets) if len(sources) == len(targets) else ():
            if self._arrays.is_array(old) and self._arrays.is_array(new):
                self._arrays.carry(old, new)

    def _is_value(self, leaf: Any) -> bool:
        return self._arrays.is_array(leaf) or isinstance(leaf, (int, float)) or hasattr(leaf, "dtype")

    def stand_in(self, tree: Any) -> Any:
        """The tree with real arrays in place of abstract ones."""
        abstract = (jax.core.Tracer, jax.ShapeDtypeStruct)
        real = jax.tree_util.tree_map(lambda leaf: made_up(leaf) if isinstance(leaf, abstract) else leaf, tree)
        self.carry(tree, real)
        return real

    def abstractly(self, run: Callable[[], Any], compiled: bool = False) -> Any:
        """Returns made-up values. JAX would trace `compiled` code just so; other code may need real arrays."""
        if is_tracing():
            return run()
        recorder, traced = self._recorder, []
        steps, progress = len(recorder.steps), recorder.progress

        def remembered() -> Any:
            traced.append(run())
            return traced[0]

        try:
            shapes = jax.eval_shape(remembered)
        except Exception as error:
            confirms = self._confirms and recorder.progress - progress < MOST_STEPS_CONFIRMED
            self._confirms = False
            if compiled or not (confirms or traced or is_about_tracing(error)):
                raise
        else:
            recorder.made_up_values = True
            self.carry(traced[0], shapes)
            return self.stand_in(shapes)
        del recorder.steps[steps:]
        return run()

    def _transform(self, name: str, real: Callable[..., Any], fun: Any = None, *options: Any, **named: Any) -> Any:
        if not callable(fun):
            return functools.partial(self._transform, name, real, **named)
        recorder = self._recorder
        outside: list[Any] = []
        inside: list[Any] = []
        counts = [0, 0]

        def apply() -> Any:
            @functools.wraps(fun, updated=())
            def observed(*args: Any, **kwargs: Any) -> Any:
                self.carry(outside[-1:], [(args, kwargs)])
                inside[:] = [fun(*args, **kwargs)]
                return inside[0]

            return real(observed, *plain(options), **plain(named))

        lasting = apply()

        def call(args: Any, kwargs: dict[str, Any], transformed: Any) -> Any:
            result = transformed(*args, **kwargs)
            if inside and name != "grad":
                self.carry(inside[0], result[0] if name in GRADIENTS else result)
            return result

        @functools.wraps(fun, updated=())
        def run(*args: Any, **kwargs: Any) -> Any:
            if name in GRADIENTS and recorder.importer.importing:
                raise Interrupted
            refuse_absent(*args, *kwargs.values())
            # JAX remembers a trace, and a model's second call must show its steps again.
            transformed = apply() if is_tracing() else lasting
            before = recorder.calls, recorder.backward_passes
            outside.append((args, kwargs))
            recorder.calling += 1
            self.mapped += name == "vmap"
            try:
                if name == "vmap" and not recorder.made_up_values:
                    return call(args, kwargs, transformed)
                return self.abstractly(lambda: call(args, kwargs, transformed), name in COMPILED)
            except Exception as error:
                note_failed_check(error)
                blame(error).step = blame(error).step or self._tracer.step(name, [], self._tracer.project.here())
                raise
            finally:
                self.mapped -= name == "vmap"
                recorder.calling -= 1
                recorder.backward_passes += name in GRADIENTS
                if inside:
                    counts[:] = recorder.calls - before[0], recorder.backward_passes - before[1]
                else:  # so that a training loop is left though its step is traced only once
                    recorder.calls, recorder.backward_passes = before[0] + counts[0], before[1] + counts[1]
                outside.pop()
                inside.clear()

        for method in ("lower", "trace", "eval_shape", "clear_cache"):
            if hasattr(lasting, method):
                setattr(run, method, getattr(lasting, method))
        return run

    def scan(self, real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def scan(f: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            start, xs = argument(args, kwargs, 0, "init"), argument(args, kwargs, 1, "xs")
            results: list[Any] = []

            def body(state: Any, x: Any) -> Any:
                self.carry((start, xs), (state, x))
                results[:] = [f(state, x)]
                return results[0]

            self.mapped += 1
            self._recorder.calling += 1
            try:
                result = real(body, *plain(args), **plain(kwargs))
            except Exception as error:
                if blame(error).step is None:
                    self._blame_scan(error, start, results)
                raise
            finally:
                self.mapped -= 1
                self._recorder.calling -= 1
            self.carry(results[:1], [result])
            return result

        return scan

    def _blame_scan(self, error: Exception, start: Any, results: list[Any]) -> None:
        given, returned = self._arrays.within(start), self._arrays.within(results)
        blame(error).step = self._tracer.step("scan", given, self._tracer.project.here())
        blame(error).disagreement = first_unequal(
            pair
            for old, new in zip(given, returned)
            if len(shape_of(old)) == len(shape_of(new))
            for pair in zip(self._arrays.axes(old), self._arrays.axes(new))
        )


def is_about_tracing(error: BaseException) -> bool:
    """Whether real arrays might have passed where abstract ones failed."""
    return isinstance(error, NEEDS_VALUES) or any(word in str(error) for word in ("Tracer", "trace level"))
