"""Ends one call that takes too long, and leaves the job running."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class TooLong(KeyboardInterrupt):
    """Ends a call that has used its time. Neither the project's handlers nor ours catch this kind."""


def _stop(*_: object) -> None:
    raise TooLong


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Processor time where the system counts it, so that a busy machine makes the same calls."""
    with ExitStack() as undo:
        if sys.platform == "win32":
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, _stop))
            timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
            undo.callback(timer.cancel)
            timer.start()
        else:
            undo.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, _stop))
            undo.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
        yield
