"""Gives a subject a sequence, at once or in pieces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dgr_runner.laws.comparing import main_output
from dgr_runner.laws.settings import set_all
from dgr_runner.laws.steps import Steps
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Kwargs, Tensor

LENGTH = 8
NARROW_WINDOW = 3


@dataclass(frozen=True)
class Channel:
    """How one call tells the next what it has seen."""

    flags: tuple[str, ...] = ()
    state: str | None = None  # the argument that takes a part of the last result
    part: int = 0  # which one; 0 is all but the first
    offset: str | None = None  # the argument that takes the number of positions so far

    def __str__(self) -> str:
        return " and ".join(f"`{name}`" for name in (self.state, self.offset, *self.flags) if name)


class Feeding:
    def __init__(self, trial: Trial, name: str) -> None:
        self.trial, self.name = trial, name
        self.sequence = trial.data[0][:, :LENGTH]
        optional = {key for key, each in trial.subject.parameters.items() if each.default is not each.empty}
        # What else follows the sequence's length, such as its targets, cannot be cut without knowing what it means.
        self.others = {
            key: value
            for key, value in trial.named_inputs().items()
            if key != name and not (key in optional and trial.arrays.within(value))
        }
        self.state: object = None  # the last that was returned
        self.windows: dict[str, list[object]] = {}  # attributes to narrow, with their owners

    def start(self, channel: Channel, length: int, steps: Steps | None = None, more: Kwargs | None = None) -> Any:
        """The result for the first positions, with nothing seen before."""
        self._reset()
        return self._call(channel, 0, {self.name: self.sequence[:, :length], **(more or {})}, steps)

    def whole(
        self, channel: Channel, length: int = LENGTH, steps: Steps | None = None, more: Kwargs | None = None
    ) -> Tensor:
        result = self.start(Channel(offset=channel.offset), length, steps, more)
        return self._positions(result, min(length, self.sequence.shape[1]))

    def in_pieces(
        self, channel: Channel, lengths: Sequence[int], steps: Steps | None = None, more: Kwargs | None = None
    ) -> Tensor:
        """`more` has further sequences to be cut alike, or another in place of its own."""
        self._reset()
        sequences, seen, ends = {self.name: self.sequence, **(more or {})}, 0, []
        carried: Kwargs = {}
        for length in lengths:
            pieces = {name: each[:, seen : seen + length] for name, each in sequences.items()}
            result = self._call(channel, seen, {**pieces, **carried}, steps)
            if channel.state:
                self.state = carried[channel.state] = part_of(result, channel.part)
            ends.append(self._positions(result, length))
            seen += length
        return self.trial.arrays.concatenate(ends, 1)

    def _reset(self) -> None:
        self.trial.restore()
        for name, owners in self.windows.items():
            set_all(owners, name, NARROW_WINDOW)

    def _call(self, channel: Channel, seen: int, more: Kwargs, steps: Steps | None) -> Any:
        offset = {channel.offset: seen} if channel.offset else {}
        given = {**self.others, **dict.fromkeys(channel.flags, True), **offset, **more}
        return self.trial.call(((), given), False, steps)

    def _positions(self, result: object, length: int) -> Tensor:
        """The main output as [batch, positions, ...], with all positions or only the last."""
        output = main_output(self.trial.arrays.within(result))
        assert output is not None and output.ndim > 1
        return output if output.ndim > 2 and output.shape[1] in (1, length) else output[:, None]


def parts_of(result: object) -> list[Any]:
    return (
        list(result.values()) if isinstance(result, Mapping) else [*result] if isinstance(result, (tuple, list)) else []
    )


def part_of(result: object, part: int) -> object:
    return parts_of(result)[part] if part else tuple(parts_of(result)[1:])
