"""Incremental: a sequence fed in pieces, through the subject's cache or state, gives what one pass gives."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from dgr_runner.laws.channels import channels, unset_arguments, windows_of
from dgr_runner.laws.comparing import SURELY_ROUNDING, both_runs, tolerating
from dgr_runner.laws.feeding import NARROW_WINDOW, Channel, Feeding
from dgr_runner.laws.steps import JOINS, Steps, lines_of
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import PiecesVariedCall, Site

MOST_CHANNELS = 4


@dataclass
class _Compared:
    channel: Channel
    lengths: list[int]
    holds: bool | None
    whole: Tensor
    pieces: Tensor
    suspects: list[Site | None]


def check(trial: Trial) -> None:
    name = trial.sequence()
    if name is None:
        return
    feeding = Feeding(trial, name)
    length = int(feeding.sequence.shape[1])
    half, found = length // 2, None
    # A guess at a role may be wrong, so the law is broken only if no channel keeps it.
    for channel in itertools.islice(channels(feeding), MOST_CHANNELS):
        compared = _compare(feeding, channel, [half, *[1] * (length - half)])
        if compared and compared.holds:
            found = compared
            break
        found = found or compared
    if found is None:
        return
    holds = _conclude(feeding, found, "one position at a time", found.holds is False and _is_claimed(feeding, found))
    if holds:
        several = _compare(feeding, found.channel, [half - 1, length - half + 1])
        holds = _conclude(feeding, several, "several positions at a time")
    feeding.windows = {} if holds is False else windows_of(feeding, found.channel)
    if feeding.windows:
        narrowed = " and ".join(f"`{name}`" for name in sorted(feeding.windows))
        past = _compare(feeding, found.channel, [length - 2, 1, 1])
        _conclude(feeding, past, f"with {narrowed} narrowed to {NARROW_WINDOW}")


def _compare(feeding: Feeding, channel: Channel, lengths: list[int]) -> _Compared | None:
    trial, plain, cached, pieces = feeding.trial, Steps(), Steps(), None
    with tolerating():  # a crash is no matter for a law
        whole, pieces = feeding.whole(channel, steps=plain), feeding.in_pieces(channel, lengths, cached)
    if pieces is None:
        return None
    kept = pieces.shape[1] if whole.shape[1] == pieces.shape[1] else 1
    whole, pieces = whole[:, -kept:], pieces[:, -kept:]
    if whole.shape != pieces.shape:
        return None
    holds = trial.agree(whole, pieces, lambda: feeding.whole(channel)[:, -kept:])
    suspects = [] if holds else _suspects(trial, cached, plain, feeding.state if channel.state else None)
    return _Compared(channel, lengths, holds, whole, pieces, suspects)


def _conclude(feeding: Feeding, compared: _Compared | None, how: str, is_claimed: bool = False) -> bool | None:
    trial, fact = feeding.trial, f"pieces equal one pass, {how}"
    if compared is None or compared.holds is None:
        return None
    if compared.holds:
        trial.log.sound(fact)
        return True
    channel, lengths, windows = compared.channel, compared.lengths, sorted(feeding.windows)
    varied: PiecesVariedCall = {"kind": "pieces", "lengths": lengths, "flags": [*channel.flags], "windows": windows}
    if channel.state:
        varied["state"], varied["part"] = channel.state, channel.part
    if channel.offset:
        varied["offset"] = channel.offset
    labels = ["in one pass", f"in pieces of {', '.join(map(str, lengths))}"]
    trial.log.report(
        "cache-mismatch",
        f"{trial.name} {how}",
        f"`{trial.name}` gives another result when a sequence is fed in pieces through {channel}, {how}",
        compared.suspects,
        fact,
        alone=is_claimed,
        claimed=is_claimed,
        hint={"kind": "law"},
        runs=both_runs(trial.arrays, labels, compared.whole, compared.pieces),
        varied=varied,
    )
    return False


def _suspects(trial: Trial, cached: Steps, plain: Steps, state: object) -> list[Site | None]:
    """The lines that only the cache runs. One that appends loses nothing, so it comes after them."""
    makers = {id(output): step.site for step in cached for output in step.outputs}
    own = sorted(lines_of(trial.source, cached, plain), key=lambda site: bool(JOINS & trial.source.calls(site)))
    return [*own, *(makers.get(id(array)) for array in trial.arrays.within(state)), *lines_of(trial.source, cached)]


def _is_claimed(feeding: Feeding, compared: _Compared) -> bool:
    """Only a causal subject can keep the law, and it promises nothing if it may want a piece's positions or mask."""
    trial, channel, whole = feeding.trial, compared.channel, compared.whole
    rows, length = feeding.sequence.shape[:2]
    if whole.shape[1] == 1 or trial.arrays.within(feeding.others):
        return False
    marks = trial.arrays.make([[1 - at % 2 for at in range(length)]] * rows, feeding.sequence, "int64")
    unset = [name for name in unset_arguments(feeding) if name not in (channel.state, channel.offset, *channel.flags)]
    with tolerating():
        runs = [(feeding.whole(channel, 2), whole[:, :2])]
        for more in ({name: marks} for name in unset):
            pieces = feeding.in_pieces(channel, compared.lengths, more=more)
            runs += [(feeding.whole(channel, more=more), whole), (pieces, compared.pieces)]
        return all(trial.gap(*pair) <= SURELY_ROUNDING for pair in runs)
    return False
