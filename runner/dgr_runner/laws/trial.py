"""One subject and one set of inputs, to be run again under a law's conditions."""

from __future__ import annotations

import functools
from typing import Any, Callable

from dgr_runner.laws import made_up
from dgr_runner.laws.arrays import count, dtype_of, epsilon
from dgr_runner.laws.budget import Budget
from dgr_runner.laws.comparing import SURELY_ROUNDING, difference, gap, is_spoilt
from dgr_runner.laws.log import Log
from dgr_runner.laws.steps import Steps
from dgr_runner.laws.subject import Subject
from dgr_runner.opaque import Inputs, Kwargs, Tensor

TIMES_ROUNDING = 100


class Trial:
    def __init__(self, subject: Subject, log: Log, budget: Budget) -> None:
        self.subject = subject
        self.log = log
        self.budget = budget
        self.name, self.arrays, self.source = subject.name, subject.arrays, log.source
        self.is_stated = False  # the project's own code gave it these inputs
        self.follows_base = False
        self.restore: Callable[[], None] = lambda: None  # to how each law finds it
        # What earlier runs have shown.
        self.plain: list[Tensor] = []
        self.plain_steps = Steps()
        self.trained_buffers: dict[str, Tensor] = {}

    def call(self, inputs: Inputs, training: bool = False, steps: Steps | None = None) -> Any:
        self.budget.check()
        return self.subject.call(inputs, training, steps)

    def predictions(self, inputs: Inputs | None = None, steps: Steps | None = None) -> list[Tensor]:
        self.budget.check()
        return self.subject.predictions(inputs or self.subject.inputs, steps)

    @functools.cached_property
    def data(self) -> list[Tensor]:
        """The inputs that hold samples, unlike masks and lengths."""
        return [array for array in self.arrays.within(self.subject.inputs) if array.ndim > 1 and _is_data(array)]

    @functools.cached_property
    def text(self) -> str:
        return self.subject.text(self.source, self.plain_steps)

    def named_inputs(self) -> Kwargs:
        """Empty for a subject that does not take them by name."""
        args, kwargs = self.subject.inputs
        names = [name for name, each in self.subject.parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
        return {**dict(zip(names, args)), **kwargs} if len(args) <= len(names) else {}

    def sequence(self) -> str | None:
        """The argument that holds the first data, if that could be [batch, positions, ...]."""
        data = [array for array in self.data[:1] if array.ndim <= 3 and array.shape[1] >= 4]
        return next((name for name, value in self.named_inputs().items() if data and value is data[0]), None)

    def left_out(self) -> list[str]:
        """The arguments that are `None`."""
        given = self.named_inputs()
        return [name for name, each in self.subject.parameters.items() if given.get(name, each.default) is None]

    def altered(self, data: Tensor, axis: int, index: int) -> Inputs:
        """The inputs, with other values in one slice of one of them."""
        return self.replaced(data, made_up.altered(self.arrays, data, axis, index))

    def replaced(self, old: Tensor, new: Tensor) -> Inputs:
        inputs: Inputs = self.arrays.map(self.subject.inputs, lambda array: new if array is old else array)
        return inputs

    def gap(self, first: Tensor, second: Tensor) -> float:
        return gap(self.arrays, first, second)

    def repeats(self) -> bool:
        """Whether the same call gives the same again. With state or unseeded noise, a difference proves nothing."""
        pairs = zip(self.plain, self.predictions())
        return all(a.shape == b.shape and not difference(self.arrays, a, b).any() for a, b in pairs)

    def agree(self, first: Tensor, second: Tensor, again: Callable[[], Tensor]) -> bool | None:
        """`again` computes `first` once more. Nothing where rounding could explain the difference."""
        found = self.gap(first, second)
        if found <= SURELY_ROUNDING:
            return True
        self.restore()
        with self.subject.nudged():
            moved = again()
        return False if found > TIMES_ROUNDING * max(self.gap(first, moved), epsilon(first) / 10) else None


def _is_data(array: Tensor) -> bool:
    if not count(array) or not any(kind in dtype_of(array) for kind in ("float", "int")):
        return False
    return not is_spoilt(abs(array)) and len(set(array.reshape(-1)[:4096].tolist())) > 2
