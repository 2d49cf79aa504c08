"""Padding: what stands at the positions that a mask or a length hides has no effect on the others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.laws.comparing import (
    SURELY_ROUNDING,
    Lines,
    agree,
    both_runs,
    gap,
    main_output,
    tolerating,
)
from dgr_runner.adapters.pytorch.probes.trial import Trial
from dgr_runner.adapters.pytorch.probes.watching import Log, Operation
from dgr_runner.adapters.pytorch.tensors import describe, shape_of
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.signatures import signature_of

SHORTEST = 4
MOST_MASKS = 2


def check(trial: Trial) -> None:
    """Which way round a mask is meant is not ours to say, so each form is tried, and base tells which ones hold."""
    given = trial.named_inputs()
    data = next(iter(trial.data()), None)
    name = next((name for name, value in given.items() if value is data), None)
    if name is None or data is None or data.dim() > 3 or data.shape[0] < 2 or data.shape[1] < SHORTEST:
        return
    for mask_name, form, position, mask in _masks(trial, given, data):
        inputs = {**given, mask_name: mask}
        altered = {**inputs, name: trial.altered_tensor(data, 1, position)}
        with tolerating():  # it may want the mask in another form
            _compare(trial, mask_name, f"`{mask_name}` {form}", inputs, altered, data.shape[1], position)


def _masks(trial: Trial, given: dict[str, Any], data: Tensor) -> Iterator[tuple[str, str, int, Tensor]]:
    rows, length = shape_of(data)[:2]
    parameters = signature_of(trial.model.forward).parameters
    names = [name for name in parameters if name in vocabulary.MASK or name in vocabulary.LENGTHS]
    for name in sorted(names, key=lambda name: given.get(name) is None)[:MOST_MASKS]:
        value = given.get(name)
        if value is not None and not isinstance(value, torch.Tensor):
            continue
        if name in vocabulary.LENGTHS:
            lengths = torch.tensor([length] * (rows - 1) + [length - 1])
            yield name, "as lengths", length - 1, lengths if value is None else lengths.to(value)
        elif value is None or (value.numel() == rows * length and value.shape[0] == rows):
            for side, position in (("start", 0), ("end", length - 1)):
                kept = torch.ones(rows, length, dtype=torch.bool, device=data.device)
                kept[-1, position] = False
                for meaning, mask in (("kept", kept), ("hidden", ~kept)):
                    mask = mask if value is None else mask.to(value).view(value.shape)
                    yield name, f"true where {meaning}, padded at the {side}", position, mask


def _compare(
    trial: Trial, mask: str, form: str, inputs: dict[str, Any], altered: dict[str, Any], length: int, at: int
) -> None:
    def last_row(given: dict[str, Any]) -> Tensor:
        trial.start.restore()
        output = main_output(trial.predictions(inputs=((), given)))
        assert output is not None and len(output) == len(trial.data()[0])
        is_by_position = output.dim() > 1 and output.shape[1] == length
        return output[-1:, [n for n in range(length) if n != at]] if is_by_position else output[-1:]

    first, second = last_row(inputs), last_row(altered)
    fact = f"padding is hidden by {form}"
    # A mask that is the wrong way round can hide a whole row, and two NaN are no sign that anything holds.
    if bool(first.isnan().any()):
        return None
    if gap(first, second) <= SURELY_ROUNDING:
        return trial.log.sound(fact)
    if agree(trial, first, second, lambda: last_row(inputs)) is not False:
        return None
    users = _MaskUsers(trial.log)
    trial.run(False, [users], ((), inputs))
    return trial.log.report(
        "padding-leak",
        f"{trial.name} {form}",
        f"padding changes the other outputs of `{trial.name}`, with {form}",
        users.sites(),
        fact,
        alone=False,
        hint={"kind": "law"},
        runs=both_runs(["as padded", "with another value in the padding"], first, second),
        varied={
            "kind": "padded",
            "name": mask,
            "mask": inputs[mask].tolist(),
            "dtype": describe(inputs[mask])["dtype"],
            "position": at,
        },
    )


class _MaskUsers(Lines):
    """The lines that work on truth values, and then all others."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._masking = Lines(log)

    def operation(self, operation: Operation) -> None:
        super().operation(operation)
        if any(operand.dtype == torch.bool for operand in operation.operands):
            self._masking.operation(operation)

    def sites(self) -> list[Site | None]:
        sites = [*self._masking.without(), *self.without()]
        return sorted(sites, key=lambda site: not self.log.source.is_changed(site))
