"""Incremental: a sequence fed in pieces, through the model's cache or state, gives what one pass gives."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from dgr_runner.adapters.pytorch.probes.watching import Watcher
from dgr_runner.adapters.pytorch.tensors import tensors_in
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import PiecesVariedCall, Site
from dgr_runner.reading.signatures import signature_of

LENGTH = 8
SHORTEST = 4
NARROW_WINDOW = 3
MOST_FLAGS = 3
MOST_STATES = 4


@dataclass(frozen=True)
class Channel:
    """How one call tells the next what it has seen."""

    flags: tuple[str, ...] = ()
    state: str | None = None  # the argument that takes a part of the last result
    part: int = 0  # which one; 0 is all but the first
    offset: str | None = None  # the argument that takes the number of positions so far

    def __str__(self) -> str:
        return " and ".join(f"`{name}`" for name in (self.state, self.offset, *self.flags) if name)


class _Feeding:
    def __init__(self, trial: Trial, name: str, sequence: Tensor, others: dict[str, Any]) -> None:
        self.trial, self.sequence = trial, sequence
        self._name, self._others = name, others
        self.state: object = None  # the last that was returned
        self.windows: list[tuple[Model, str]] = []

    def _reset(self) -> None:
        self.trial.start.restore()
        for part, name in self.windows:
            part.__dict__[name] = NARROW_WINDOW

    def whole(self, length: int | None = None, watchers: Sequence[Watcher] = (), offset: str | None = None) -> Any:
        self._reset()
        given = {self._name: self.sequence[:, :length], **self._others, **({offset: 0} if offset else {})}
        return self.trial.call(False, watchers, ((), given))

    def in_pieces(self, channel: Channel, lengths: Sequence[int], watchers: Sequence[Watcher] = ()) -> Tensor:
        self._reset()
        given, start, ends = {**self._others, **dict.fromkeys(channel.flags, True)}, 0, []
        for length in lengths:
            given[self._name] = self.sequence[:, start : start + length]
            given.update({channel.offset: start} if channel.offset else {})
            result = self.trial.call(False, watchers, ((), given), copies=False)
            if channel.state:
                parts = _parts_of(result)
                self.state = given[channel.state] = parts[channel.part] if channel.part else tuple(parts[1:])
            ends.append(_positions(result, length))
            start += length
        return torch.cat(ends, 1)


def check(trial: Trial) -> None:
    given = trial.named_inputs()
    parameters = signature_of(trial.model.forward).parameters
    sequence = next(iter(trial.data()), None)
    name = next((name for name, value in given.items() if value is sequence), None)
    if name is None or sequence is None or sequence.dim() > 3 or sequence.shape[1] < SHORTEST:
        return
    # What else follows the sequence's length, such as its targets, cannot be cut without knowing what it means.
    others = {key: value for key, value in given.items() if key != name}
    others = {k: v for k, v in others.items() if not tensors_in(v) or k not in parameters or _is_needed(parameters[k])}
    feeding = _Feeding(trial, name, sequence[:, :LENGTH], others)
    channel = next((each for each in _channels(parameters, name) if _carries(feeding, each)), None)
    if channel is None:
        return
    # It cannot promise anything if it may be waiting for the positions or the mask of a piece.
    unset = {key for key, p in parameters.items() if p.default is None and key not in vocabulary.TARGET} - {*others}
    is_claimed = not unset - {channel.state, channel.offset} and not tensors_in(others)
    length = feeding.sequence.shape[1]
    half = length // 2
    holds = _compare(feeding, channel, "one position at a time", [half, *[1] * (length - half)], is_claimed)
    if holds:
        holds = _compare(feeding, channel, "several positions at a time", [half - 1, length - half + 1], False)
    feeding.windows = _windows_of(trial.model)
    if holds is not False and feeding.windows:
        _compare(feeding, channel, f"past a window of {NARROW_WINDOW}", [length - 2, 1, 1], False)


def _is_needed(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty


def _channels(parameters: Mapping[str, inspect.Parameter], sequence: str) -> Iterator[Channel]:
    flags = [(name,) for name, parameter in parameters.items() if parameter.default is False][:MOST_FLAGS]
    flags += [(name,) for name, p in parameters.items() if p.default is None and name in vocabulary.CALL_SWITCH][:1]
    offset = next((name for name in parameters if name in vocabulary.OFFSET), None)
    states = [
        name
        for name, parameter in parameters.items()
        if parameter.default is None and name not in (sequence, offset) and (name,) not in flags
        if name not in vocabulary.TARGET and name not in vocabulary.MASK and name not in vocabulary.IDS
    ]
    for state in states[:MOST_STATES]:
        yield from (Channel(on, state, part, offset) for on in [(), *flags] for part in (-1, 1, 0))
    yield from (Channel(on, offset=offset) for on in [*flags, *[()] * bool(offset)])


def _carries(feeding: _Feeding, channel: Channel) -> bool:
    """Whether the second piece's output depends on the first piece."""
    sequence = feeding.sequence
    try:
        with tolerating():
            first = feeding.in_pieces(channel, [2, 1])[:, -1]
            feeding.sequence = torch.cat([sequence[:, :2].roll(1, 0).flip(1), sequence[:, 2:]], 1)
            return gap(first, feeding.in_pieces(channel, [2, 1])[:, -1]) > SURELY_ROUNDING
    finally:
        feeding.sequence = sequence
    return False


def _compare(feeding: _Feeding, channel: Channel, how: str, lengths: list[int], is_claimed: bool) -> bool | None:
    trial, log = feeding.trial, feeding.trial.log
    plain, cached = Lines(log), Lines(log)

    def whole(watchers: Sequence[Watcher] = ()) -> Tensor:
        return _positions(feeding.whole(None, watchers, channel.offset), sum(lengths))

    pieces = None
    with tolerating():  # a crash is for the further calls to judge
        expected, pieces = whole([plain]), feeding.in_pieces(channel, lengths, [cached])
    if pieces is None:
        return None
    kept = pieces.shape[1] if expected.shape[1] == pieces.shape[1] else 1
    expected, pieces = expected[:, -kept:], pieces[:, -kept:]
    verdict = agree(trial, expected, pieces, lambda: whole()[:, -kept:]) if expected.shape == pieces.shape else None
    fact = f"pieces equal one pass, {how}"
    if verdict:
        log.sound(fact)
    elif verdict is False:
        windows = sorted({name for _, name in feeding.windows})
        varied: PiecesVariedCall = {"kind": "pieces", "lengths": lengths, "flags": [*channel.flags], "windows": windows}
        if channel.state:
            varied["state"], varied["part"] = channel.state, channel.part
        if channel.offset:
            varied["offset"] = channel.offset
        log.report(
            "cache-mismatch",
            f"{trial.name} {how}",
            f"`{trial.name}` gives another result when a sequence is fed in pieces through {channel}, {how}",
            _suspects(cached, plain, feeding.state if channel.state else None),
            fact,
            alone=(claimed := is_claimed and kept > 1 and _is_causal(feeding, channel, expected)),
            claimed=claimed,
            hint={"kind": "law"},
            runs=both_runs(["in one pass", f"in pieces of {', '.join(map(str, lengths))}"], expected, pieces),
            varied=varied,
        )
    return verdict


def _suspects(cached: Lines, plain: Lines, state: object) -> list[Site | None]:
    """The lines that only the cache runs. One that appends loses nothing, so it comes after them."""
    makers = [cached.makers.get(id(tensor)) for tensor in tensors_in(state)]
    own = cached.without(plain)
    return [*sorted(own, key=lambda site: "cat" in cached.log.source.calls(site)), *makers, *cached.without()]


def _is_causal(feeding: _Feeding, channel: Channel, whole: Tensor) -> bool:
    """Only then can pieces equal one pass at all."""
    start = _positions(feeding.whole(2, offset=channel.offset), 2)
    return gap(start, whole[:, :2]) <= SURELY_ROUNDING


def _windows_of(model: Model) -> list[tuple[Model, str]]:
    """A window is seldom shorter than our sequence, so it is narrowed. Base must hold under the same."""
    return [
        (part, name)
        for part in model.modules()
        for name, value in vars(part).items()
        if name in vocabulary.ATTENTION_WINDOW and type(value) is not bool and isinstance(value, (int, type(None)))
    ]


def _parts_of(result: object) -> list[Any]:
    return (
        list(result.values()) if isinstance(result, Mapping) else [*result] if isinstance(result, (tuple, list)) else []
    )


def _positions(result: object, length: int) -> Tensor:
    """The main output as [batch, positions, ...], with all positions or only the last."""
    output = main_output(tensors_in(result))
    assert output is not None and output.dim() > 1
    return output if output.dim() > 2 and output.shape[1] in (1, length) else output[:, None]
