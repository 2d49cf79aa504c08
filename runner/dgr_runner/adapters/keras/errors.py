"""Keras wraps some errors in others of its own, which say less."""

from __future__ import annotations

from dgr_runner.loading.absent import Unavailable
from dgr_runner.recording.recorder import blame


def first_blamed(error: BaseException) -> BaseException:
    """The error that a layer or an operation raised, where `error` only repeats it."""
    inner = error.__context__
    repeats = inner is not None and str(inner).strip()[:60] in str(error)
    if inner is not None and repeats and blame(error).step is None:
        found = first_blamed(inner)
        if blame(found).step or isinstance(found, Unavailable):
            return found
    return error
