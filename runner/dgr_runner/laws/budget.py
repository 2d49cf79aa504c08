"""The processor time that laws may take."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator

SHARE_FOR_LAWS = 1 / 60  # of a job's time limit, for those that need runs of their own


class OutOfTime(BaseException):
    """Ends a law whose time is used up. The handlers for a call that a model refuses let it pass."""


class Budget:
    """Processor time, so that a busy machine tries the same laws."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._deadline = math.inf

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        self._deadline = time.process_time() + self._left
        try:
            yield
        finally:
            self._left, self._deadline = self._deadline - time.process_time(), math.inf

    def check(self) -> None:
        if time.process_time() > self._deadline:
            raise OutOfTime
