"""Notes the result of each operation, and the earlier results that went into it."""

from __future__ import annotations

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.prints import print_of
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import has_values, tensors_in
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Computed, PassPlace

MOST_VALUES = 2000
DEEPEST_STACK = 4
DRAWING = ("rand", "bernoulli", "normal", "uniform", "multinomial", "exponential", "gumbel")


class Values(Watcher):
    def __init__(self, log: Log, model: Model) -> None:
        super().__init__(log)
        self.values: list[Computed] = []
        self.places: list[PassPlace] = []
        self.has_floats = False
        self._indices: dict[str, int] = {}
        parts = model.modules() if model is not None else ()
        held = [value for part in parts for value in (part._buffers, *vars(part).values())]
        self._constants = {id(tensor): tensor for value in held for tensor in tensors_in(value, 1)}
        self._mark = object()

    def index_of(self, tensor: Tensor) -> int | None:
        mark, index = vars(tensor).get("_dgr_value", (None, None))
        return int(index) if mark is self._mark else None

    def operation(self, operation: Operation) -> None:
        if operation.name.startswith(DRAWING):
            torch.default_generator.manual_seed(0)  # so that the order of two draws does not matter
        if len(self.values) >= MOST_VALUES:
            return
        indices = [self.index_of(operand) for operand in operation.operands]
        parents = sorted({index for index in indices if index is not None})
        is_fed = any(
            self.values[index]["fed"] if index is not None else self._is_input(operand)
            for index, operand in zip(indices, operation.operands)
        )
        place = self._place(operation)
        for output in filter(has_values, operation.outputs[:4]):
            self.has_floats |= output.is_floating_point()
            is_in_place = any(output is operand for operand in operation.operands[:1]) and output._base is not None
            for tensor in [output, output._base] if is_in_place else [output]:
                if not isinstance(tensor, torch.nn.Parameter):
                    vars(tensor)["_dgr_value"] = (self._mark, len(self.values))
            self.values.append(
                {
                    "op": operation.name,
                    "place": place,
                    "print": print_of(output),
                    "parents": parents,
                    "fed": is_fed,
                    "live": output.requires_grad,
                }
            )

    written = operation

    def _is_input(self, tensor: Tensor) -> bool:
        return not isinstance(tensor, torch.nn.Parameter) and id(tensor) not in self._constants

    def _place(self, operation: Operation) -> int:
        place: PassPlace = {"stack": self.log.source.callers()[:DEEPEST_STACK], "built": operation.built}
        index = self._indices.setdefault(repr(place), len(self.places))
        if index == len(self.places):
            self.places.append(place)
        return index
