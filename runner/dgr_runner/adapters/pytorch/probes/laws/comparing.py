"""Tells a difference between two runs from rounding, and shows it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import nudged
from dgr_runner.adapters.pytorch.probes.trial import Trial
from dgr_runner.adapters.pytorch.probes.watching import Log, Operation, Watcher
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site

SURELY_ROUNDING = 1e-4
TIMES_ROUNDING = 100
SHOWN = 3


def gap(first: Tensor, second: Tensor) -> float:
    """The largest difference, as a share of the largest value."""
    if not first.numel():
        return 0.0
    if bool((first.isnan() != second.isnan()).any()):
        return 1.0
    scale = max(float(_finite(tensor).abs().max()) for tensor in (first, second))
    return float((_finite(first) - _finite(second)).abs().max()) / (scale or 1)


def agree(trial: Trial, first: Tensor, second: Tensor, again: Callable[[], Tensor]) -> bool | None:
    """`again` computes `first` once more. Nothing where the model's own rounding could explain the difference."""
    found = gap(first, second)
    if found <= SURELY_ROUNDING:
        return True
    with nudged(trial.model):
        trial.start.restore()
        moved = again()
    rounding = max(gap(first, moved), torch.finfo(first.dtype).eps / 10)
    return False if found > TIMES_ROUNDING * rounding else None


def both_runs(labels: Sequence[str], first: Tensor, second: Tensor, name: str = "output") -> list[str]:
    """A few values of each, from where they differ most."""
    differences = (_finite(first) - _finite(second)).abs() + 1e9 * (first.isnan() != second.isnan())
    place, index = int(differences.argmax()), list[int]()
    for size in reversed(first.shape):
        place, position = divmod(place, size)
        index.insert(0, position)
    where = f"{name}{index}" if index else name
    rows = [torch.atleast_1d(t[tuple(index[:-1])])[(index or [0])[-1] :][:SHOWN].tolist() for t in (first, second)]
    return [f"{label}: {where} is {', '.join(f'{v:.4g}' for v in row)}" for label, row in zip(labels, rows)]


def main_output(outputs: list[Tensor]) -> Tensor | None:
    floats = [output for output in outputs if output.is_floating_point() and output.numel()]
    return next((output for output in floats if output.dim()), next(iter(floats), None))


def tolerating() -> contextlib.suppress:
    """For a call that only finds out whether the model takes it."""
    return contextlib.suppress(Exception)


class Lines(Watcher):
    """The lines that computed something, in their order, and what they did."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.operations: set[str] = set()
        self.makers: dict[int, Site | None] = {}  # by the id of a result, which a later one may take over
        self._sites: dict[tuple[str, int], Site] = {}

    def operation(self, operation: Operation) -> None:
        self.operations.add(operation.name)
        self.makers.update(dict.fromkeys(map(id, operation.outputs), operation.site))
        if site := operation.site:
            self._sites.setdefault((site["path"], site["line"]), site)

    written = operation

    def without(self, other: Lines | None = None) -> list[Site | None]:
        """The changed ones first, since a report holds only a few."""
        sites = [site for key, site in self._sites.items() if other is None or key not in other._sites]
        return sorted(sites, key=lambda site: not self.log.source.is_changed(site))


def _finite(tensor: Tensor) -> Tensor:
    return tensor.detach().float().nan_to_num(0.0, 0.0, 0.0)
