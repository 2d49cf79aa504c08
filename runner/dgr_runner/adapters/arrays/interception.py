"""Hands the project traced versions of a library's functions, while the library itself keeps the real ones."""

from __future__ import annotations

import functools
import inspect
import operator
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, Callable

from dgr_runner import patches
from dgr_runner.adapters.arrays.tracer import Tracer
from dgr_runner.loading.absent import StandIn
from dgr_runner.opaque import Function, Library, Tensor
from dgr_runner.provenance.sizes import Origin, Size

OPERATORS = ("add", "sub", "mul", "truediv", "matmul", "pow", "and", "or")
METHODS = (
    *(f"__{side}{name}__" for name in OPERATORS for side in ("", "r")),
    *("__neg__", "__getitem__", "__lt__", "__gt__", "__le__", "__ge__"),
    *("reshape", "transpose", "swapaxes", "flatten", "ravel", "squeeze", "repeat", "astype", "dot"),
    *("sum", "mean", "max", "min", "var", "std", "argmax"),
)


class Interception:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._explain = tracer.recorder.job["explain"]

    def in_project(self, frame: FrameType) -> bool:
        return self._tracer.project.relative(frame.f_code.co_filename) is not None

    def substitute(
        self, module: Library, change: Callable[[str, Any], Any], also: Callable[[FrameType], bool] = lambda _: False
    ) -> None:
        """The project, and frames that `also` accepts, get `change(name, value)` for each name in the module."""
        base: Any = type(module)
        changed: dict[str, tuple[Any, Any]] = {}

        def lookup(owner: object, name: str) -> Any:
            try:
                value = base.__getattribute__(owner, name)
            except AttributeError:
                if not hasattr(base, "__getattr__"):
                    raise
                value = base.__getattr__(owner, name)
            if name[0] == "_" or not (self.in_project(sys._getframe(1)) or also(sys._getframe(1))):
                return value
            if name not in changed or changed[name][0] is not value:
                changed[name] = value, change(name, value)
            return changed[name][1]

        patches.replace_class(module, type(base.__name__, (base,), {"__getattribute__": lookup}))

    def functions(self, module: Library, wanted: Callable[[str], object] = lambda _: True) -> None:
        def change(name: str, value: object) -> Any:
            is_function = callable(value) and not isinstance(value, type) and hasattr(value, "__name__")
            return self.traced(name, value) if is_function and wanted(name) else value

        self.substitute(module, change)

    def traced(self, name: str, function: Any) -> Any:
        def run(*args: Any, **kwargs: Any) -> Any:
            if self._tracer.in_leaf and not self.in_project(sys._getframe(1)):
                return function(*args, **kwargs)  # an activation that the project gave to a layer
            return self._tracer.operation(name, function, args, kwargs, args)

        return functools.wraps(function)(run) if inspect.isroutine(function) else _Redirected(function, run)

    def methods(self, cls: type, names: Iterable[str] = METHODS) -> None:
        for name in names:
            if inspect.isroutine(real := inspect.getattr_static(cls, name, None)):
                patches.replace(cls, name, self._method(name, real))

    def _method(self, name: str, real: Any) -> Function:
        op = name.strip("_")
        reflected = op[0] == "r" and op[1:] in OPERATORS

        @functools.wraps(real)
        def run(*args: Any, **kwargs: Any) -> Any:
            if not self.in_project(sys._getframe(1)):
                return real(*args, **kwargs)
            return self._tracer.operation(op[reflected:], real, args, kwargs, args[::-1] if reflected else args)

        return run

    def shapes(self, cls: type, rebuild: Callable[[Any, tuple[Any, ...]], Any] = lambda _, sizes: sizes) -> None:
        """Sizes that the project reads off an array remember their axes."""
        real = inspect.getattr_static(cls, "shape")

        def shape(array: Tensor) -> Any:
            value = real.__get__(array)
            return rebuild(value, self.measured(array, value)) if self.in_project(sys._getframe(1)) else value

        if self._explain:
            setter = (lambda array, value: real.__set__(array, value)) if hasattr(real, "__set__") else None
            patches.replace(cls, "shape", property(shape, setter))

    def measured(self, array: Tensor, shape: Any) -> tuple[Any, ...]:
        axes = self._tracer.arrays.axes(array)
        return tuple(
            Size(Origin("measured", operator.index(size), (axis,))) if isinstance(size, int) else size
            for size, axis in zip(shape if axes else (), axes)
        )


class _Redirected(StandIn):
    """A callable object with its calls sent elsewhere, and all else left as it is."""

    def __init__(self, real: object, call: Function) -> None:
        vars(self).update(__wrapped__=real, _dgr_call=call)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._dgr_call(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["__wrapped__"], name)

    def __deepcopy__(self, memo: object) -> _Redirected:
        return self
