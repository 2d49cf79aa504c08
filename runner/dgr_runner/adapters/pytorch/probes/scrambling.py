"""A reshape that is asked to swap axes, which it cannot do."""

from __future__ import annotations

import math
from collections.abc import Iterator

from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Tensor

RESHAPES = {"view", "reshape", "view_as", "reshape_as"}
PADDING = {"pad", "cat", "concat"}


class Scrambling(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._padded: Tensor = None

    def operation(self, operation: Operation) -> None:
        if operation.name in PADDING and operation.outputs and _gains_a_border(operation):
            self._padded = operation.result
        if operation.name not in RESHAPES or not operation.result.is_floating_point() or operation.built:
            return
        before, after = shape_of(operation.operands[0]), shape_of(operation.result)
        source = self.log.source
        if moves_an_axis(before, after):
            is_skew = operation.operands[0] is self._padded
            self.log.report(
                "axes-scrambled",
                source.scope(operation.site),
                f"`{operation.name}` turns {before} into {after} without moving any value, "
                "so the axes are scrambled, not swapped",
                [operation.site],
                alone=sorted(before) == sorted(after),
                hint={"kind": "reshape", "before": before, "after": after},
                excuse="it was just padded, so the reshape shifts each row by one more place" if is_skew else None,
            )


def _gains_a_border(operation: Operation) -> bool:
    """By `pad`, or by joining it with a constant."""
    return operation.name == "pad" or len({operand.requires_grad for operand in operation.operands}) > 1


def moves_an_axis(before: list[int], after: list[int]) -> bool:
    """Whether the sizes are the old ones in another order, give or take one split or merge."""
    for old, new in _groups([n for n in before if n > 1], [n for n in after if n > 1]):
        kept = [size for size in old if size in new]
        rest_old, rest_new = _without(old, kept), _without(new, kept)
        if min(len(old), len(new)) > 1 and kept and min(len(rest_old), len(rest_new)) <= 1:
            return True
    return False


def _groups(before: list[int], after: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """The shortest runs of axes that hold the same values on both sides."""
    while before and after:
        old, new = [before.pop(0)], [after.pop(0)]
        while math.prod(old) != math.prod(new) and (before if math.prod(old) < math.prod(new) else after):
            old.append(before.pop(0)) if math.prod(old) < math.prod(new) else new.append(after.pop(0))
        yield old, new


def _without(sizes: list[int], removed: list[int]) -> list[int]:
    rest = list(sizes)
    for size in removed:
        if size in rest:
            rest.remove(size)
    return rest
