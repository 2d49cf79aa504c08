"""The ways in which an argument could hide a position. Whether it does is for a run to show."""

from __future__ import annotations

from dataclasses import dataclass

from dgr_runner.laws.arrays import count, dtype_of, is_array
from dgr_runner.laws.trial import Trial
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Tensor


@dataclass
class Mask:
    name: str
    form: str
    position: int  # in the last row
    hiding: Tensor
    showing: Tensor  # the same form, with nothing hidden

    def __str__(self) -> str:
        return f"`{self.name}` {self.form}"


def possible_masks(trial: Trial) -> list[list[Mask]]:
    """Each list has the forms of one argument that share a type and a shape. The likeliest comes first."""
    data, found = trial.data[0], []
    rows, length = data.shape[:2]
    for name, value in trial.named_inputs().items():
        if not is_array(trial.arrays, value) or any(value is each for each in trial.data):
            continue
        if value.ndim > 1 and count(value) == rows * length and value.shape[0] == rows:
            found.append(_flags(trial, name, value))
        elif value.shape == (rows,) and "int" in dtype_of(value) and 1 <= value.min() <= value.max() <= length:
            found.append(_lengths(trial, name, value))
    for name in trial.left_out():
        found += [_flags(trial, name, None), _lengths(trial, name, None)]
    return sorted(found, key=lambda forms: not _is_likely(forms[0]))


def _is_likely(mask: Mask) -> bool:
    return mask.name in (vocabulary.LENGTHS if mask.hiding.ndim == 1 else vocabulary.MASK)


def _made(trial: Trial, values: object, given: Tensor, dtype: str) -> Tensor:
    if given is None:
        return trial.arrays.make(values, trial.data[0], dtype)
    return trial.arrays.make(values, given).reshape(given.shape)


def _lengths(trial: Trial, name: str, given: Tensor) -> list[Mask]:
    rows, length = map(int, trial.data[0].shape[:2])
    # Lengths are the one input that callers leave on the CPU.
    like = trial.arrays.normal(1) if given is None else given
    dtype = "int64" if given is None else ""
    hiding, showing = (trial.arrays.make([length] * (rows - 1) + [last], like, dtype) for last in (length - 1, length))
    return [Mask(name, "as lengths", length - 1, hiding, showing)]


def _flags(trial: Trial, name: str, given: Tensor) -> list[Mask]:
    """Which way round a mask is meant is not ours to say, so each form is tried, and base tells which ones hold."""
    rows, length = map(int, trial.data[0].shape[:2])

    def flags(hidden: int | None, kept: bool) -> Tensor:
        last = [kept == (position != hidden) for position in range(length)]
        return _made(trial, [*[[kept] * length] * (rows - 1), last], given, "bool")

    return [
        Mask(name, f"true where {meaning}, padded at the {side}", position, flags(position, kept), flags(None, kept))
        for side, position in (("end", length - 1), ("start", 0))
        for meaning, kept in (("kept", True), ("hidden", False))
    ]
