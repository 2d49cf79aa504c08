"""Finds by experiment how a subject remembers: by a flag, a result that can be fed back, an offset or a window."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dgr_runner.laws.arrays import rolled
from dgr_runner.laws.comparing import SURELY_ROUNDING, tolerating
from dgr_runner.laws.feeding import NARROW_WINDOW, Channel, Feeding, parts_of
from dgr_runner.laws.settings import owners_by_name
from dgr_runner.names import vocabulary
from dgr_runner.names.words import Names

MOST_FLAGS = 3
MOST_STATES = 4
MOST_OFFSETS = 2
MOST_WINDOWS = 6


def channels(feeding: Feeding) -> Iterator[Channel]:
    """Those through which a piece's output depends on the piece before it."""
    parameters = feeding.trial.subject.parameters
    unset = unset_arguments(feeding)
    counts = [name for name, each in parameters.items() if _is_count(feeding.others.get(name), each)]
    offsets = [*_ordered(counts, vocabulary.OFFSET)[:MOST_OFFSETS], None]
    for channel in _possible(feeding, unset, offsets[0] if offsets[0] in feeding.others else None):
        for each in (replace(channel, offset=offset) for offset in offsets):
            if each != Channel() and _carries(feeding, each):
                yield each
                others = [name for name in unset if name not in (each.state, *each.flags) and not each.offset]
                others = _ordered([name for name in others if _may_be(parameters[name], "int")], vocabulary.OFFSET)
                yield from (replace(each, offset=name) for name in others[:MOST_OFFSETS])


def unset_arguments(feeding: Feeding) -> list[str]:
    parameters = feeding.trial.subject.parameters
    return [name for name, each in parameters.items() if each.default is None and feeding.others.get(name) is None]


def _is_count(given: object, parameter: inspect.Parameter) -> bool:
    if parameter.default is parameter.empty:
        return type(given) is int
    return type(parameter.default) is int and parameter.default == 0


def _may_be(parameter: inspect.Parameter, kind: str) -> bool:
    return parameter.annotation is parameter.empty or kind in str(parameter.annotation)


def _ordered(names: Iterable[str], likely: Names) -> list[str]:
    return sorted(names, key=lambda name: name not in likely)


def _possible(feeding: Feeding, unset: list[str], offset: str | None) -> Iterator[Channel]:
    """Without their offsets. Only a call that returns more than its output can have a state to take back."""
    parameters = feeding.trial.subject.parameters
    flags = [name for name, each in parameters.items() if each.default is False][:MOST_FLAGS]
    flags += _ordered([name for name in unset if _may_be(parameters[name], "bool")], vocabulary.CALL_SWITCH)[:2]
    unlikely = (vocabulary.TARGET, vocabulary.MASK, vocabulary.IDS, vocabulary.CALL_SWITCH)
    states = sorted(unset, key=lambda name: any(name in names for names in unlikely))[:MOST_STATES]
    taken: list[tuple[str, ...]] = []
    for on in [(), *((flag,) for flag in flags)]:
        parts: list[object] = []
        with tolerating():
            if states:
                parts = parts_of(feeding.start(Channel(on, offset=offset), 2))[1:]
            taken.append(on)
        places = [-1, 1, 0] if len(parts) > 1 else [-1] if parts and parts[0] is not None else []
        yield from (Channel(on, state, place) for state in states if state not in on for place in places)
    yield from map(Channel, [*taken[1:], *taken[:1]])


def _carries(feeding: Feeding, channel: Channel) -> bool:
    trial, sequence = feeding.trial, feeding.sequence
    with tolerating():
        first = feeding.in_pieces(channel, [2, 1])[:, -1]
        other = trial.arrays.concatenate([rolled(rolled(sequence[:, :2], 0), 1), sequence[:, 2:]], 1)
        return trial.gap(first, feeding.in_pieces(channel, [2, 1], more={feeding.name: other})[:, -1]) > SURELY_ROUNDING
    return False


def windows_of(feeding: Feeding, channel: Channel) -> dict[str, list[object]]:
    """A window is an attribute that, when narrowed, changes the later outputs and leaves the first ones alone."""
    trial = feeding.trial

    def fits(part: object, name: str, value: object) -> bool:
        is_wide = value is None or (isinstance(value, int) and value > NARROW_WINDOW)
        return is_wide and bool(trial.source.uses(part, name))

    candidates = owners_by_name(trial, fits, vocabulary.ATTENTION_WINDOW)
    if not candidates:
        return {}
    plain, windows, idle = feeding.whole(channel), {}, {}
    for name, owners in list(candidates.items())[:MOST_WINDOWS]:
        width, feeding.windows = vars(owners[0])[name], {name: owners}
        with tolerating():
            narrow = feeding.whole(channel)
            if trial.gap(plain, narrow) <= SURELY_ROUNDING:
                idle[name] = width
            elif plain.shape[1] == 1 or trial.gap(plain[:, :2], narrow[:, :2]) <= SURELY_ROUNDING:
                windows[name] = width
    feeding.windows = {}
    # One that only the cache reads is the same window under another name, or one that the single pass has lost.
    names = [*windows, *(name for name, width in idle.items() if width and width in windows.values())]
    return {name: candidates[name] for name in names or [name for name, width in idle.items() if width][:1]}
