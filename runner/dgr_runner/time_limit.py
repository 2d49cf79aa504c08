"""Ends one call that takes too long, and leaves the job running."""

from __future__ import annotations

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

# A call that waits takes no processor time.
WAITING_FACTOR = 5


class TooLong(KeyboardInterrupt):
    """Ends a call that has used its time. Neither the project's handlers nor ours catch this kind."""


def _imports_under_way(frame: FrameType | None) -> int:
    codes = (each.f_code for each, _ in traceback.walk_stack(frame))
    return sum(
        code.co_name == "<module>" and code.co_filename.startswith((sys.prefix, sys.base_prefix)) for code in codes
    )


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Processor time where the system counts it, so that a busy machine makes the same calls."""
    imports = _imports_under_way(sys._getframe())  # the runner itself may be installed among the libraries

    def stop(_: int, frame: FrameType | None) -> None:
        """Waits for a library's import to end: one that was cut short would fail for every later call."""
        if _imports_under_way(frame) <= imports:
            raise TooLong

    with ExitStack() as undo:
        if sys.platform == "win32":
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, stop))
            timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
            undo.callback(timer.cancel)
            timer.start()
        else:
            clocks = ((signal.ITIMER_PROF, signal.SIGPROF, 1), (signal.ITIMER_REAL, signal.SIGALRM, WAITING_FACTOR))
            for clock, number, factor in clocks:
                undo.callback(signal.signal, number, signal.signal(number, stop))
                undo.callback(signal.setitimer, clock, 0)
                signal.setitimer(clock, seconds * factor, seconds * factor)
        yield
